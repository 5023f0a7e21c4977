import bz2
import gzip
import lzma
import tracemalloc
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner.errors import DataError
from ner.features.vectors.sources import is_model, load_vectors

WORDS = ["the", "Paris", "2024", "café", "\xa0", "#"]
TABLE = np.random.default_rng(0).normal(size=(len(WORDS), 4)).astype(np.float32)


def text_of(words=WORDS, table=TABLE, gap=" ", end="\n"):
    rows = (gap.join([word, *map(str, row)]) for word, row in zip(words, table, strict=True))
    return "".join(row + end for row in rows).encode()


def binary_of(words=WORDS, table=TABLE, end=b"\n"):
    rows = (w.encode() + b" " + row.tobytes() + end for w, row in zip(words, table, strict=True))
    return b"%d %d\n" % table.shape + b"".join(rows)


@pytest.fixture
def load(tmp_path):
    def load(content, words=WORDS, vocab=None, **options):
        (tmp_path / "vectors").write_bytes(content)
        if vocab is not None:
            options["vocab"] = tmp_path / "vocab.txt"
            options["vocab"].write_bytes(vocab.encode())
        return load_vectors(tmp_path / "vectors", words, **options)

    return load


FORMATS = {
    "glove": text_of(),
    "word2vec text": b"6 4\n" + text_of(),
    "fasttext": b"6 4\n" + text_of(end=" \n"),
    "cut with head": b"2000000 4\n" + text_of(),
    "windows": b"\xef\xbb\xbf6 4\r\n" + text_of(end="\r\n"),
    "old mac": b"6 4\r" + text_of(end="\r"),
    "tabs": text_of(gap="\t"),
    "wide gaps": text_of(gap="  "),
    "empty rows": b"\n6 4\n\n" + text_of(end="\n\n").rstrip(),
    "binary": binary_of(),
    "binary without newlines": binary_of(end=b""),
}


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_vectors(load, name, compress):
    vectors = load(compress(FORMATS[name]))
    assert vectors.words == WORDS
    np.testing.assert_array_equal(vectors.table, TABLE, strict=True)


@pytest.mark.parametrize("binary", [False, True])
def test_reads_what_gensim_writes_across_many_blocks(tmp_path, binary):
    gensim = pytest.importorskip("gensim", reason="run scripts/install_gensim.py")
    theirs = gensim.models.KeyedVectors(100)
    table = np.random.default_rng(0).normal(size=(3000, 100)).astype(np.float32)
    theirs.add_vectors([f"w{n}" for n in range(len(table))], table)
    theirs.save_word2vec_format(str(tmp_path / "vectors"), binary=binary)
    ours = load_vectors(tmp_path / "vectors", theirs.index_to_key)
    assert ours.words == theirs.index_to_key
    np.testing.assert_array_equal(ours.table, table)


@given(
    words=st.lists(
        st.text(st.characters(categories="LMPS"), min_size=1).map("w{}".format),
        min_size=1,
        unique=True,
    ),
    dimension=st.integers(1, 40),
)
def test_any_words_and_dimension_survive(tmp_path_factory, words, dimension):
    table = np.random.default_rng(0).normal(size=(len(words), dimension)).astype(np.float32)
    path = tmp_path_factory.getbasetemp() / "any"
    for content in text_of(words, table), binary_of(words, table):
        path.write_bytes(content)
        vectors = load_vectors(path, words)
        assert vectors.words == words
        np.testing.assert_array_equal(vectors.table, table)


def test_a_zip_must_hold_one_file(tmp_path):
    path = tmp_path / "glove.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("50d.txt", text_of())
    assert load_vectors(path, WORDS).words == WORDS
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("100d.txt", text_of())
    with pytest.raises(DataError, match="holds 2 files"):
        load_vectors(path, WORDS)


def test_keys_may_hold_spaces_even_in_the_first_row(load):
    words = ["Windows 7", ". . .", "New York", "a", "b", "c"]
    vectors = load(text_of(words), words)
    assert vectors.words == words
    np.testing.assert_array_equal(vectors.table, TABLE)


def test_keeps_matches_and_the_first_others_once(load):
    content = b"the 1\nPARIS 2\nthe 3\nof 4\nand 5\nparis 6\nPARIS 7\n"
    assert load(content, ["Paris"]).words == ["PARIS", "paris"]
    vectors = load(content, ["Paris"], extra=2)
    assert vectors.words == ["the", "PARIS", "of", "paris"]
    assert vectors.table.tolist() == [[1], [2], [4], [6]]
    assert load(content, ["paris"], normalize=str).words == ["paris"]


def test_coverage_is_logged_and_near_zero_is_an_error(load, caplog):
    caplog.set_level("INFO")
    load(text_of(), ["The", "the", "the", "paris", "Oslo"])
    assert "3 of 4 distinct words (75.0%), 4 dimensions" in caplog.text
    with pytest.raises(DataError, match=r"1 of 100 distinct words \(1.0%\)"):
        load(text_of(), ["the", *(f"слово{n}" for n in range(99))], extra=10)


def test_a_word_cut_in_mid_character_is_skipped_aloud(load, caplog):
    assert load(b"caf\xc3 1 2\n" + b"the 3 4\n" * 9, ["the"], extra=5).words == ["the"]
    assert "skipped 1 words that are not UTF-8" in caplog.text


def test_two_file_layout(load):
    vectors = load(b"1 2\n3 4\n5 6\n", ["b", "7"], vocab="a\r\nb\r\n7\r\n\r\n")
    assert (vectors.words, vectors.table.tolist()) == (["b", "7"], [[3, 4], [5, 6]])
    assert load(text_of(), vocab="not\nneeded\n").words == WORDS


@pytest.mark.parametrize(
    ("content", "vocab", "message"),
    [
        (b"the 1 2\nunwanted 1\nof 1 2\n", None, "line 2: 1 numbers where 2"),
        (b"of 1\nthe 1 2\n", None, "line 1: 1 numbers where 2"),
        (b"2 3\nthe 1 2\nof 1 2\n", None, "line 2: 2 numbers where 3"),
        (b"of 1 2\nthe 1 x\nand 1 2\n", None, "line 2: 'x' is no number"),
        (b"of 1 2\nthe nan 2\n", None, "line 2: 'the' has a NaN"),
        (b"the 1e99 2\n", None, "line 1: 'the' has a NaN or infinite"),
        (binary_of(table=TABLE * np.inf), None, "entry 1: 'the' has a NaN or infinite"),
        (binary_of()[:-9], None, "cut short"),
        (binary_of().replace(b"6 4", b"5 4"), None, "damaged"),
        (gzip.compress(text_of())[:-20], None, "cut short"),
        (b"\xba\x16O/" + bytes(100), None, "unknown format"),
        (b"Some plain text.\n", None, "do not end in numbers"),
        (b"\n", None, "is empty"),
        (b".1 .2\n.3 .4\n", None, "only numbers.*--vocab"),
        (b".1 .2\n.3 .4\n", "the\n", "1 words but .* 2 rows"),
        (b".1 .2\n.3 .4\n", "the\nof\nand\n", "3 words but .* 2 rows"),
        (b".1 .2\n.3\n.5 .6\n", "the\nof\nand\n", "line 2: 1 numbers where 2"),
        (b".1 .2\n.3 .4\n.5 .6 .7\n", "the\nof\nand\n", "line 3: 3 numbers where 2"),
    ],
)
def test_bad_files_are_named(load, content, vocab, message):
    with pytest.raises(DataError, match=message):
        load(content, ["the"], vocab=vocab)


@pytest.mark.parametrize("name", ["glove.6B.txt", "typo/en.bin", "data/glove", "/no/such/thing"])
def test_a_mistyped_path_is_not_taken_for_a_model(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    assert not is_model(name)
    with pytest.raises(DataError, match="no such file; check the path"):
        load_vectors(name, WORDS)


@pytest.mark.parametrize(
    "name", ["xlm-roberta-base", "google-bert/bert-base-cased:50", "a/b2.5-1B"]
)
def test_hub_names_are_models(name):
    assert is_model(name)


@pytest.mark.parametrize("header", [b"", b"20000 300\n"])
def test_memory_does_not_grow_with_the_file(tmp_path, header):
    row = b"w " + (TABLE[0].tobytes() * 75 if header else b"0.5 " * 300) + b"\n"
    (tmp_path / "large").write_bytes(header + row * 20_000)  # 24 MB
    tracemalloc.start()
    load_vectors(tmp_path / "large", ["w"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6


def test_real_vectors_equal_numpys_reading(real_data):
    source, vocab = real_data / "vectors/wordVectors.txt.gz", real_data / "vectors/vocab.txt"
    vectors = load_vectors(source, ["The"], vocab=vocab, extra=99)
    assert vectors.words == vocab.read_text(encoding="utf-8").split("\n")[:100]
    np.testing.assert_array_equal(vectors.table, np.loadtxt(source, np.float32, max_rows=100))
