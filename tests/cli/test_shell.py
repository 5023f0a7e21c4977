import re
import sys

import pytest

from tests.trained import *  # noqa: F403 (fixtures)


@pytest.fixture
def terminal(monkeypatch, capsys):
    """Call it with the lines that the user types before Ctrl-D."""

    def type_in(*lines):
        waiting = list(lines)

        def typed(prompt):
            if not waiting:
                raise EOFError
            return waiting.pop(0)

        monkeypatch.setattr("builtins.input", typed)
        monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)

    monkeypatch.delenv("NO_COLOR", raising=False)
    return type_in


def test_piped_text_gives_the_aligned_lines_of_each_sentence(cli, hmm, stdin):
    stdin(b"She flew to London. It didn't rain.\n\n")
    result = cli("shell", "-m", hmm)
    assert result.out.splitlines() == [
        *("x : She flew to London .", "y*:", "y': O   O    O  B-LOC  O", ""),
        *("x : It did n't rain .", "y*:", "y': O  O   O   O    O", ""),
    ]
    assert (result.status, result.err) == (0, "")


def test_a_terminal_gets_entities_in_colour(cli, hmm, terminal):
    terminal("", "She flew to London.")
    result = cli("shell", "-m", hmm)
    assert re.search(r"She flew to \x1b\[1;32mLondon\x1b\[22m \[LOC \d+%\]\x1b\[0m\.\n", result.out)
    assert result.status == 0 and "Ctrl-D" in result.err


def test_no_color_is_respected(cli, hmm, terminal, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    terminal("She flew to London.")
    out = cli("shell", "-m", hmm).out
    assert "B-LOC" in out and "\x1b" not in out


def test_control_characters_stay_text(cli, hmm, terminal):
    terminal("\x1b[2J to Lon\u202edon\x9b1m\x07 \udce9")
    out = re.sub(r"\x1b\[[\d;]+m", "", cli("shell", "-m", hmm).out)
    assert out.replace("\n", "").isprintable()
    assert r"\x1b[2J" in out and r"Lon\u202edon" in out
