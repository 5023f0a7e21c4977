import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ner.features.vectors.sources import load_vectors

TOPICS = [[f"{topic}{n}" for n in range(40)] for topic in ("city", "fruit")]


@pytest.fixture
def text(tmp_path):
    pytest.importorskip("gensim", reason="run scripts/install_gensim.py")
    draw = random.Random(0)
    lines = [f"Zoë's {' '.join(draw.sample(draw.choice(TOPICS), 8))}.\n" for _ in range(1500)]
    (tmp_path / "text.txt").write_text("".join(lines), encoding="utf-8")
    return tmp_path / "text.txt"


@pytest.mark.parametrize("name", ["out.vec", "out.bin.gz"])
def test_words_of_one_topic_end_up_together(cli, text, name):
    assert cli("embed", text, text.with_name(name), "--dimension", 16).status == 0
    vectors = load_vectors(text.with_name(name), ["city0"], extra=1000)
    assert set(vectors.words) == {"Zoë", "'s", ".", *TOPICS[0], *TOPICS[1]}
    assert vectors.table.shape[1] == 16
    rows = vectors.table[[vectors.words.index(word) for word in TOPICS[0] + TOPICS[1]]]
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    assert set(np.argsort(-rows @ rows[0])[:40]) == set(range(40))


def test_one_seed_gives_one_file_in_any_process_and_from_a_pipe(cli, text):
    first, piped, other = (text.with_name(name) for name in "abc")
    cli("embed", text, first)
    cli("embed", text, other, "--seed", 1)
    command = [sys.executable, Path(__file__).parents[2] / "run.py", "embed", "-", piped]
    environment = {**os.environ, "PYTHONHASHSEED": "7"}
    subprocess.run(command, input=text.read_bytes(), env=environment, check=True)
    assert first.read_bytes() == piped.read_bytes() != other.read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["typo.txt", "out"], "typo.txt: No such file"),
        ([os.devnull, "out"], "give more text"),
        (["text.txt", "out", "--min-count", 9999], "lower --min-count"),
        (["text.txt", "out", "--dimension", 0], "--dimension must be from 1"),
        (["-", "text.txt"], "text.txt exists"),
        (["text.txt", "text.txt", "--force"], "text.txt is also an input"),
        (["text.txt", "typo/out"], "typo/out: No such file"),
    ],
)
def test_mistakes_get_one_line_and_leave_nothing(cli, text, monkeypatch, arguments, message):
    monkeypatch.chdir(text.parent)
    result = cli("embed", *arguments)
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert message in result.err
    assert list(text.parent.iterdir()) == [text]


def test_without_gensim(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    result = cli("embed", os.devnull, tmp_path / "out")
    assert result.status == 1
    assert "scripts/install_gensim.py" in result.err
