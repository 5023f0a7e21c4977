"""`tag` takes the files that people have, and gives back all that they held."""

import datetime
import json
import sys
import textwrap
from pathlib import Path

import pytest

import ner
from tests.trained import *  # noqa: F403 (fixtures)
from tests.trained import DEV

CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture
def tag(cli, hmm, tmp_path, monkeypatch):
    """Runs `tag` in an empty folder, and returns its records."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        result = cli("tag", "-m", hmm, *arguments)
        assert result.status == 0, result.err
        return [json.loads(line) for line in result.out.splitlines()]

    return run


def texts(records, key="text"):
    return [record[key] for record in records]


def found(record, key="entities"):
    return [entity["text"] for entity in record[key]]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("texts.csv --column text", ["Mira moved to Karsby, then left.", "Tomas went to Orvane."]),
        ("lone-cr.txt", ["Ada lived\rin London.", "Bob ran."]),
        ("starts-like-json.txt", ['{"error":"Timeout in London"} was the reply.', "Bob ran."]),
    ],
)
def test_what_makes_a_record(tag, arguments, expected):
    name, *flags = arguments.split()
    assert texts(tag(CASES / name, *flags)) == expected


def test_a_file_of_the_classic_mac_has_lines(tag):
    Path("old.txt").write_bytes(b"one\r\rtwo\r")
    assert texts(tag("old.txt")) == ["one", "", "two"]


def test_no_entity_runs_down_a_list(tag):
    names = [name for record in tag(CASES / "name-list.jsonl") for name in found(record)]
    assert names and not any("\n" in name for name in names)


@pytest.mark.parametrize("given", ["null-text.jsonl", "texts.csv"])
def test_the_output_is_a_corpus(cli, hmm, tmp_path, given):
    output = cli("tag", "-m", hmm, CASES / given).out
    (tmp_path / "tagged.jsonl").write_text(output, "utf-8")
    entities = sum(len(json.loads(line)["entities"]) for line in output.splitlines())
    assert sum(map(len, ner.read(tmp_path / "tagged.jsonl").spans())) == entities > 0


def test_other_fields_come_out_as_they_went_in(cli, hmm, stdin):
    given = (CASES / "exact-numbers.jsonl").read_text().strip()
    nested = '{"text": "", "a": [{"b": 1.50, "c": "é"}, 1E5, -0.0, NaN, 0.1, null]}'
    stdin(f"{given}\n{nested}".encode())
    first, second = cli("tag", "-m", hmm).out.splitlines()
    assert first.startswith(given[:-1] + ', "entities": [{')
    assert second == nested[:-1] + ', "entities": []}'


def test_a_records_own_labels_are_kept(tag):
    own = {"text": "in London", "entities": [[0, 2, "ORG"]], "sentences": 1}
    Path("own.jsonl").write_text(json.dumps(own))
    (record,) = tag("own.jsonl", "--n-best", 1)
    assert record.items() > own.items() and found(record, "predicted_entities") == ["London"]


def test_label_studios_tasks_gain_guesses_beside_their_labels(tag):
    tasks = json.loads((CASES / "labelstudio-full.json").read_text("utf-8"))
    records = tag(CASES / "labelstudio-full.json")
    guesses = [record.pop("entities") for record in records]
    assert any(guesses) and records == tasks


@pytest.mark.parametrize("indent", [None, 2])
def test_an_array_of_records(tag, indent):
    Path("news").write_text(json.dumps([{"Text": "in London"}, {"Text": "no"}], indent=indent))
    assert [found(record) for record in tag("news")] == [["London"], []]


def test_a_column_of_parquet_or_excel(tag):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    row = {"Body": "in London", "when": datetime.datetime(2020, 1, 2), "size": float("nan")}
    pq.write_table(pa.Table.from_pylist([row]), "news.parquet")
    book = pytest.importorskip("openpyxl").Workbook()
    for cells in (row.keys(), row.values(), [1996]):
        book.active.append(list(cells))
    book.save("news.xlsx")
    first, second, number = tag("news.parquet", "news.xlsx", "--column", "body")
    assert found(first) == found(second) == ["London"] and number["Body"] == "1996"
    assert (first["when"], first["size"]) == ("2020-01-02 00:00:00", None)
    assert texts(tag("news.xlsx", "--column", 1), "Body") == ["in London", "1996"]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("documents", ["paragraph", "file"])
def test_wrapped_text_is_tagged_as_if_it_were_not(tag, hmm, documents, ending):
    prose = [" ".join(s.tokens) for s in ner.read(DEV) if s.tokens[-1] == "."]
    paragraphs = [" ".join(prose[:20]), " ".join(prose[20:40])]
    wrapped = "\n\n".join(textwrap.fill(p, 50, break_on_hyphens=False) for p in paragraphs)
    Path("book.txt").write_text(wrapped, "utf-8", newline=ending)
    records = tag("book.txt", "--documents", documents)
    names = [name for record in records for name in found(record)]
    expected = [entity.text for paragraph in paragraphs for entity in ner.load(hmm).tag(paragraph)]
    assert [name.replace(ending, " ") for name in names] == expected != names
    assert (2 * ending).join(texts(records)).encode() == Path("book.txt").read_bytes()


def test_a_folder_and_several_files(tag):
    Path("news/old").mkdir(parents=True)
    files = {"b.txt": "one\ntwo\n", "old/a.jsonl": '{"text": "three"}', "c.png": "\0", ".d": "x"}
    for name, content in files.items():
        Path("news", name).write_text(content)
    records = tag("news")
    assert texts(records) == ["one\ntwo\n", "three"]
    assert [Path(record["file"]).name for record in records] == ["b.txt", "a.jsonl"]
    assert tag(*texts(records, "file")) == records
    assert [record.get("line") for record in tag("news", "--documents", "line")] == [1, 2, None]


@pytest.mark.parametrize(
    ("arguments", "flag"),
    [
        ("lone-cr.txt", "--column body"),
        ("lone-cr.txt brat.txt", "--column body"),
        ("lone-cr.txt", "--token-column 1"),
        ("lone-cr.txt", "--tag-column 1"),
        ("lone-cr.txt", "--tag-names O"),
        ("texts.csv", "--documents file"),
        ("texts.csv null-text.jsonl", "--documents file"),
        ("hf.parquet", "--encoding cp1252"),
        ("-d spaced-token.conll", "--column text"),
        ("-d spaced-token.conll", "--documents line"),
    ],
)
def test_no_flag_is_ignored(cli, no_model, monkeypatch, arguments, flag):
    monkeypatch.chdir(CASES)
    result = cli("tag", "-m", "run", *arguments.split(), *flag.split())
    assert result.status == 1 and flag.split()[0] in result.err


@pytest.mark.parametrize("arguments", ["x.txt", "-d x.txt", ".", ""])
def test_a_file_is_not_appended_to_itself(cli, no_model, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    (path := Path("x.txt")).write_text("London\n")
    with path.open() as given, path.open("a") as output, monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", given)
        patch.setattr(sys, "stdout", output)
        result = cli("tag", "-m", "run", *arguments.split())
    assert result.status == 1 and "also the output" in result.err
    assert path.read_text() == "London\n"
