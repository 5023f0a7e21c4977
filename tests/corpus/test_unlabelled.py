import json
from pathlib import Path

import pytest

import ner
from ner.corpus.sentence import Sentence
from ner.corpus.unlabelled import CHUNK_SENTENCES, as_sources, in_chunks, read_unlabelled

CASES = Path(__file__).parents[1] / "cases"
TEXTS = ["Ada ran home", "Bob saw Oslo"]
TOKENS = [text.split() for text in TEXTS]


def columns(row):
    return "\n".join("".join(row.format(word) + "\n" for word in words) for words in TOKENS)


@pytest.mark.parametrize(
    ("name", "content", "is_raw"),
    [
        ("lines.txt", "Ada ran home\nBob saw Oslo\n", True),
        ("spaced.txt", "Ada ran home\r\n\r\nBob saw Oslo\r\n", True),
        ("a.jsonl", "".join(json.dumps({"text": t, "label": "?"}) + "\n" for t in TEXTS), True),
        ("a.csv", "id,Text\n1,Ada ran home\n2,Bob saw Oslo\n", True),
        ("tasks.json", json.dumps([{"data": {"text": text}} for text in TEXTS]), True),
        ("words.txt", columns("{}"), False),
        ("tagged.txt", columns("{} NN B-X"), False),
        ("a.conll", "-DOCSTART- O\n\n" + columns("{} O"), False),
        ("a.tsv", columns("{}\tB-X"), False),
        ("slashes.txt", "Ada/B-X ran/O home/O\nBob/B-X saw/O Oslo/B-Y\n", False),
        ("b.jsonl", "".join(json.dumps({"tokens": words}) + "\n" for words in TOKENS), False),
    ],
)
def test_every_form_gives_the_same_words_and_no_labels(tmp_path, name, content, is_raw):
    (tmp_path / name).write_bytes(content.encode())
    (corpus,) = read_unlabelled([tmp_path / name])
    assert [list(sentence.tokens) for sentence in corpus] == TOKENS
    assert not any(sentence.tags for sentence in corpus)
    assert bool(corpus.texts) == is_raw


@pytest.mark.parametrize("name", ["thai-raw.txt", "lone-cr.txt", "starts-like-json.txt"])
def test_odd_prose_is_raw_text(name):
    assert read_unlabelled([CASES / name])[0].texts


@pytest.mark.parametrize("name", ["brat.ann", "hf.parquet", "ontonotes.gold_conll", "pubtator.txt"])
def test_a_corpus_in_any_format_gives_its_words(name):
    words = [list(sentence.tokens) for sentence in read_unlabelled([CASES / name])[0]]
    assert words == [list(sentence.tokens) for sentence in ner.read(CASES / name)]


def test_chinese_paragraphs_are_not_taken_for_a_token_on_each_line(tmp_path):
    (tmp_path / "zh.txt").write_text(("林若川昨天从北京坐火车到了上海。\n" * 3 + "\n") * 3, "utf-8")
    assert len(read_unlabelled([tmp_path / "zh.txt"])[0]) == 9


def test_paragraphs_of_lines_with_equally_many_words_are_not_taken_for_columns(tmp_path):
    (tmp_path / "a.txt").write_text("Ada ran home\nBob saw Oslo\n\n" * 3)
    assert [list(s.tokens) for s in read_unlabelled([tmp_path / "a.txt"])[0]] == TOKENS * 3


def test_a_task_of_label_studio_keeps_what_was_imported(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps([{"id": 1, "data": {"text": "Ada", "year": 1815}}]))
    assert read_unlabelled([tmp_path / "a.json"])[0].texts[0].fields == {"year": 1815}


def test_a_folder_a_column_and_documents_are_as_for_tag(tmp_path):
    (tmp_path / "a.txt").write_text("Ada ran\nhome.\n\nBob saw Oslo.\n")
    assert len(read_unlabelled([tmp_path])[0].texts) == 1
    assert len(read_unlabelled([tmp_path / "a.txt"], documents="paragraph")[0].texts) == 2
    (tmp_path / "a.csv").write_text("id,story\n7,Ada ran home\n8,Bob saw Oslo\n")
    first, _ = read_unlabelled([tmp_path / "a.csv"], "story")[0].texts
    assert (first.text, first.fields) == ("Ada ran home", {"id": "7"})
    with pytest.raises(ner.DataError, match=r"--column, among \['id', 'story'\]$"):
        read_unlabelled([tmp_path / "a.csv"])


@pytest.mark.parametrize("content", [None, "", " \n\n"])
def test_a_missing_or_empty_file_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "a.txt").write_text(content)
    with pytest.raises(ner.DataError, match=r"a\.txt"):
        read_unlabelled([tmp_path / "a.txt"])


def test_strings_in_a_list_are_texts_unless_they_name_files():
    assert as_sources(iter(TEXTS)) == [TEXTS]
    assert as_sources(["a.txt", "b.jsonl"]) == ["a.txt", "b.jsonl"]
    assert as_sources("a text") == ["a text"]
    assert [list(s.tokens) for s in read_unlabelled(as_sources(TOKENS))[0]] == TOKENS


@pytest.mark.parametrize("size", [1, 7, 5000])
def test_chunks_hold_every_sentence_once_and_part_no_marked_document(size):
    corpus = ner.read([Sentence([str(n)], document=n // size) for n in range(1200)], labelled=False)
    chunks = list(in_chunks(corpus))
    assert [sentence for chunk in chunks for sentence in chunk] == list(corpus)
    assert len(chunks[0]) == (504 if size == 7 else CHUNK_SENTENCES)
