import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ner
from ner.features.vectors import files, shelf
from ner.features.vectors.sources import load_vectors

WORDS = ["a", "A", "b", "c", "d", "e", "E", "f"]
CORPUS = ner.read([(["a", "b", "E"], ["B-X", "O", "O"])])


@given(st.lists(st.tuples(st.sets(st.sampled_from(WORDS), min_size=1), st.integers(0, 4))))
def test_kept_vectors_are_those_that_the_file_would_give(tmp_path_factory, requests):
    path = tmp_path_factory.getbasetemp() / "shelved.txt"
    path.write_text("".join(f"{word} {n} 0.5\n" for n, word in enumerate([*WORDS, "a", "f"])))
    shelf.clear()
    for words, extra in requests:
        plain = load_vectors(path, words, extra=extra)
        with shelf.reading_once(CORPUS):
            kept = load_vectors(path, words, extra=extra)
        assert kept.words == plain.words and np.array_equal(kept.table, plain.table)


def test_one_reading_serves_every_part_of_the_corpus(tmp_path, monkeypatch):
    (path := tmp_path / "v.txt").write_text("".join(f"{word} 1 2\n" for word in WORDS))
    with shelf.reading_once(CORPUS):
        load_vectors(path, ["a"])
        monkeypatch.setattr(files, "_read", lambda *_: pytest.fail("it was read again"))
        assert load_vectors(path, ["b", "E"]).words == ["b", "e", "E"]
