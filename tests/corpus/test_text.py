import gzip
import os
import tracemalloc

import pytest

from ner.corpus.text import MAX_LINE_CHARACTERS, read_lines
from ner.errors import DataError, SettingsError

LINES = ["José 東京", "", "a\u2028b\x0cc"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_settles_the_encoding(tmp_path, pack, ending, encoding):
    path = tmp_path / "text"
    path.write_bytes(pack(("\ufeff" + ending.join(LINES)).encode(encoding)))
    assert list(read_lines(path)) == list(read_lines(path, "latin-1")) == LINES


def test_a_legacy_code_page_is_refused_by_line_or_read_by_name(tmp_path):
    path = tmp_path / "text"
    path.write_bytes(b"plain\n" * 5000 + "José\n".encode("cp1252"))
    with pytest.raises(DataError, match=r"line 5001: .*--encoding"):
        list(read_lines(path))
    assert list(read_lines(path, "cp1252"))[-1] == "José"
    with pytest.raises(SettingsError, match="unknown --encoding"):
        list(read_lines(path, "klingon"))


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"PK\3\4\0\0", "not text"), (gzip.compress(b"word\n" * 99)[:-9], "cut short")],
)
def test_what_is_not_text_is_refused(tmp_path, content, message):
    (tmp_path / "text").write_bytes(content)
    with pytest.raises(DataError, match=message):
        list(read_lines(tmp_path / "text"))


def test_an_overlong_line_is_refused_without_being_read(tmp_path):
    path = tmp_path / "text.gz"
    path.write_bytes(gzip.compress(b"a" * MAX_LINE_CHARACTERS, 1) * 20)
    tracemalloc.start()
    with pytest.raises(DataError, match="line 1: longer than 10,000,000"):
        list(read_lines(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * MAX_LINE_CHARACTERS


def test_a_live_pipe_is_answered_line_by_line(monkeypatch):
    near, far = os.pipe()
    os.set_blocking(near, False)  # reading ahead then fails the test instead of hanging it
    with os.fdopen(near) as pipe, os.fdopen(far, "wb", buffering=0) as writer:
        monkeypatch.setattr("sys.stdin", pipe)
        lines = read_lines("-")
        for line in ("a", "second"):
            writer.write(f"{line}\n".encode())
            assert next(lines) == line
        lines.close()
        assert not pipe.closed
