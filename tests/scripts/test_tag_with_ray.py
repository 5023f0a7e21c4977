import gzip
import json
import subprocess
import sys

import pytest

import ner
from scripts import tag_with_ray
from tests.trained import *  # noqa: F403 (fixtures)
from tests.trained import DEV

pytest.importorskip("ray")
pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")


def test_a_local_ray_finds_what_tag_finds(cli, hmm, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_worker_niceness", "0")  # or a busy machine starves the worker
    texts = ["", "Zoë 🙂\u2028 in Paris", *(" ".join(s.tokens) for s in ner.read(DEV))]
    (tmp_path / "text").write_text("\n".join(texts), "utf-8")
    tagged = map(json.loads, cli("tag", "-m", hmm, tmp_path / "text").out.splitlines())
    expected = [{"id": 2**60 + n, **record} for n, record in enumerate(tagged)]
    records = [{"id": record["id"], "text": record["text"]} for record in expected]
    source, target = tmp_path / "in", tmp_path / "out"
    (source / "more").mkdir(parents=True)
    (source / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    (source / "bad.jsonl").write_text('{"text": "fine"}\n{"text": \n')
    pq.write_table(pa.Table.from_pylist(records), source / "more" / "b.parquet")

    command = [sys.executable, tag_with_ray.__file__, "-m", hmm, source, target, "--workers", "1"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, cwd=tmp_path)

    assert "Tagged 2 of 3" in result.stderr and "bad.jsonl, line 2" in result.stderr
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert sorted(path.name for path in target.iterdir()) == ["a.jsonl", "more"]
    assert list(map(json.loads, (target / "a.jsonl").read_bytes().splitlines())) == expected
    assert pq.read_table(target / "more" / "b.parquet").to_pylist() == expected


def test_other_columns_nulls_and_gzip(hmm, tmp_path):
    rows = [{"body": None, "entities": "old"}, {"body": "in London", "entities": "old"}]
    (tmp_path / "a.jsonl.gz").write_bytes(
        gzip.compress("\n\n".join(map(json.dumps, rows)).encode())
    )
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    for name in ("a.jsonl.gz", "a.parquet"):
        paths = tmp_path / name, tmp_path / "out" / name
        assert "--column" in tag_with_ray.tag_file(ner.load(hmm), *paths, "text")
        assert not tag_with_ray.tag_file(ner.load(hmm), *paths, "body")
    lines = gzip.decompress((tmp_path / "out" / "a.jsonl.gz").read_bytes()).splitlines()
    found = pq.read_table(tmp_path / "out" / "a.parquet").to_pylist()
    assert found == list(map(json.loads, lines))
    guesses = [row.pop("predicted_entities") for row in found]
    assert [[entity["text"] for entity in each] for each in guesses] == [[], ["London"]]
    assert found == rows


@pytest.mark.parametrize(
    ("source", "target", "problem"),
    [
        ("in", "in", "inside the input"),
        ("in", "in/out", "inside the input"),
        ("in", ".", "already holds files"),
        ("absent", "out", "no folder of files"),
    ],
)
def test_folders_that_are_refused(tmp_path, source, target, problem):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.jsonl").write_text('{"text": ""}')
    with pytest.raises(ner.NerError, match=problem):
        tag_with_ray.find_files(tmp_path / source, tmp_path / target)
