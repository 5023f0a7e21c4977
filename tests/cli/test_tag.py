import gzip
import json
import subprocess
import sys
import threading
from itertools import count
from pathlib import Path

import pytest

import ner
from ner.cli import tag
from ner.cli.streaming import in_batches
from ner.corpus.text import MAX_LINE_CHARACTERS, MAX_SENTENCE_TOKENS
from tests.trained import *  # noqa: F403 (fixtures)
from tests.trained import DEV

RUN = Path(__file__).parents[2] / "run.py"
LINES = ["  She flew to London.", "", "\t", "Zoë 🙂 \x1b[2J\x9b\x85\u2028 left for Paris", "null"]


def records(result):
    return [json.loads(line) for line in result.out.splitlines()]


def test_a_line_out_for_each_line_in(cli, hmm, stdin):
    stdin("\n".join(LINES).encode())
    result = cli("tag", "-m", hmm)
    found = records(result)
    assert [record["text"] for record in found] == LINES
    (entity,) = found[0]["entities"]
    assert 0.5 < entity.pop("confidence") <= 1
    assert entity == {"start": 14, "end": 20, "label": "LOC", "text": "London"}
    assert "Zoë 🙂" in result.out and result.out.replace("\n", "").isprintable()
    assert (result.status, result.err) == (0, "")


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_files_as_they_are_saved(cli, hmm, stdin, tmp_path, saved):
    text = "\n".join(LINES) + "\n"
    (tmp_path / "text").write_bytes(saved(text))
    stdin(text.encode())
    assert cli("tag", "-m", hmm, tmp_path / "text").out == cli("tag", "-m", hmm).out != ""


@pytest.mark.parametrize("column", ["text", "body"])
def test_json_lines_are_tagged_in_their_text_and_keep_their_fields(cli, hmm, stdin, column):
    texts = ['She flew to "London".\nZoë left for Paris.', "", None]
    given = [{"id": n, column: text, "city": "Paris"} for n, text in enumerate(texts)]
    stdin("\n\n".join(map(json.dumps, given)).encode())
    found = records(cli("tag", "-m", hmm, "--column", column))
    expected = [tag.entity_records(ner.load(hmm).tag(texts[0])), [], []]
    assert expected[0] and [record.pop("entities") for record in found] == expected
    assert found == given


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("news.txt", '{"body": "Paris"}', "line 1: no text under 'text'; name it with --column"),
        ("news.jsonl", '\n{"text": 7}', "line 2: no text under 'text'"),
        ("news.json", '[\n{"text": "Paris"}\n', "line 1: not valid JSON Lines"),
        ("news.csv", "id,body\n1,Paris", "name it with --column, among ['id', 'body']"),
        ("news.CONLL", "Paris\tB-LOC", "give it with -d"),
        ("eng.testa", "-DOCSTART- O\n\nParis I-LOC", "give it with -d"),
    ],
)
def test_a_format_is_never_tagged_as_if_it_were_text(
    cli, no_model, tmp_path, name, content, problem
):
    (tmp_path / name).write_text(content)
    result = cli("tag", "-m", "run", tmp_path / name)
    assert (result.status, result.out) == (1, "") and problem in result.err


def test_order_is_kept_across_batches(cli, hmm, stdin, monkeypatch):
    monkeypatch.setattr(tag, "BATCH_CHARACTERS", 2000)
    lines = [" ".join(sentence.tokens) for sentence in ner.read(DEV)]
    stdin("\n".join(lines).encode())
    found = records(cli("tag", "-m", hmm))
    assert [record["text"] for record in found] == lines
    expected = [[entity.text for entity in each] for each in ner.load(hmm).tag_many(lines)]
    assert [[entity["text"] for entity in record["entities"]] for record in found] == expected


@pytest.mark.parametrize("live", [False, True])
def test_reading_stays_a_batch_ahead_at_most_and_stops_with_the_output(live):
    numbers, answered = count(), []

    def answer(texts):
        answered.extend(texts)
        if len(answered) > 1000:
            raise BrokenPipeError

    with pytest.raises(BrokenPipeError):
        in_batches(({"text": ""} for _ in numbers), answer, 100, live)
    assert next(numbers) <= len(answered) + 10 <= 1020


def test_a_live_pipe_is_answered_and_a_closed_one_ends_quietly(hmm):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, RUN, "tag", "-m", hmm], bufsize=0, **pipes) as process:
        deadline = threading.Timer(120, process.kill)
        deadline.start()
        try:
            for city in ("London", "Paris"):
                process.stdin.write(f"She flew to {city}.\n".encode())
                assert json.loads(process.stdout.readline())["entities"][0]["text"] == city
            process.stdout.close()
            with pytest.raises(BrokenPipeError):
                while True:
                    process.stdin.write(b"More from London.\n" * 100)
            assert (process.wait(), process.stderr.read()) == (0, b"")
        finally:
            deadline.cancel()


@pytest.mark.parametrize(
    ("bad", "problem"),
    [
        (b"a\0b", "not text"),
        (b"caf\xe9", "--encoding"),
        (b"x" * (MAX_LINE_CHARACTERS + 1), "split the line"),
        (b"a " * (MAX_SENTENCE_TOKENS + 1), "200,000 tokens"),
    ],
    ids=["binary", "legacy encoding", "long line", "long sentence"],
)
def test_lines_before_a_bad_one_are_written(cli, hmm, stdin, bad, problem):
    stdin(b"one\ntwo\n" + bad + b"\nfour\n")
    result = cli("tag", "-m", hmm)
    assert [record["text"] for record in records(result)] == ["one", "two"]
    assert result.status == 1 and result.err.count("\n") == 1
    assert "standard input, line 3" in result.err and problem in result.err


@pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit -v and /dev/zero")
def test_an_endless_line_is_refused_under_a_memory_cap(hmm):
    script = 'ulimit -v 500000; tr "\\0" a < /dev/zero | OPENBLAS_NUM_THREADS=1 "$@"'
    command = ["sh", "-c", script, "sh", sys.executable, RUN, "tag", "-m", hmm, "/dev/stdin"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1 and "longer than 10,000,000 characters" in result.stderr


@pytest.mark.parametrize("flags", [["absent.txt"], ["-d", "absent.txt"], ["a.txt", "-d", DEV]])
def test_bad_input_does_not_wait_for_the_model(cli, no_model, flags):
    result = cli("tag", "-m", "run", *flags)
    assert result.status and result.err.count("\n") == 1


def test_a_tokenized_file_with_or_without_labels(cli, hmm, tmp_path):
    bare = tmp_path / "bare.txt"
    bare.write_text("".join("\n".join(s.tokens) + "\n\n" for s in ner.read(DEV)), "utf-8")
    rows = [
        line.split("\t") for line in (hmm / "hmm_predictions.conll").read_text("utf-8").split("\n")
    ]
    expected = "\n".join("\t".join(row[::2]) for row in rows)  # token and guess
    assert cli("tag", "-m", hmm, "-d", DEV).out == cli("tag", "-m", hmm, "-d", bare).out == expected


def test_n_best_of_tokens_and_of_text(cli, hmm, stdin, tmp_path):
    (tmp_path / "tokens").write_text("He\nleft\nLondon\n.\n\nParis\nslept\n")
    listed = records(cli("tag", "-m", hmm, "-d", tmp_path / "tokens", "--n-best", 3))
    for record in listed:
        tags, probabilities = zip(*map(dict.values, record["alternatives"]), strict=True)
        assert [tags[0]] == ner.load(hmm).tag_tokens([record["tokens"]])
        assert len(set(map(tuple, tags))) == 3
        assert list(probabilities) == sorted(probabilities, reverse=True)
    stdin(b"He left London. Paris slept\n\n")
    first, empty = records(cli("tag", "-m", hmm, "--n-best", 3))
    assert [sentence.pop("offsets")[0] for sentence in first["sentences"]] == [[0, 2], [16, 21]]
    assert (first["sentences"], empty["sentences"]) == (listed, [])


@pytest.mark.parametrize("flags", [[], ["-d", DEV]])
def test_n_best_must_be_positive(cli, hmm, stdin, flags):
    stdin(b"London\n")
    result = cli("tag", "-m", hmm, "--n-best", 0, *flags)
    assert (result.status, result.out) == (1, "") and "--n-best must be" in result.err
