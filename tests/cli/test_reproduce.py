import json
import shutil
import statistics

import pytest

from ner.runs.inputs import sample_file
from ner.studies.experiments import EXPERIMENTS
from tests.tiny import error_line


def table(output):
    header, _, *rows = (
        [cell.strip() for cell in line.strip("|").split("|")]
        for line in output.splitlines()
        if line.startswith("|")
    )
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def test_the_table_reports_the_runs(cli, tmp_path):
    few = "\n\n".join(sample_file("train.conll").read_text(encoding="utf-8").split("\n\n")[:40])
    for name in ("eng.train", "eng.testa"):
        (tmp_path / name).write_text(few, encoding="utf-8")
    shutil.copy(sample_file("dev.conll"), tmp_path / "eng.testb")
    flags = "--data-dir", tmp_path, "-m", tmp_path / "runs", "--seeds", 2, "--workers", 1
    rows = table(cli("reproduce", "conll2003", "--presets", "hmm", "memm", *flags).out)
    f1 = [
        100 * json.loads((tmp_path / f"runs/memm-{seed}/test_scores.json").read_text())["f1"]
        for seed in (0, 1)
    ]
    assert rows["memm"]["test F1"] == f"{statistics.mean(f1):.2f} ± {statistics.stdev(f1):.2f}"
    assert (rows["hmm"]["seeds"], rows["memm"]["published"][:4]) == ("1", "85.5")


def test_tiny_lands_near_the_posts_figures(cli, real_data, tmp_path):
    flags = "--data-dir", real_data, "-m", tmp_path, "--seeds", 1, "--unroll", "dynamic"
    row = table(cli("reproduce", "tiny", *flags).out)["rnn"]
    assert float(row["last F1"]) == pytest.approx(54, abs=10)
    assert float(row["last loss"]) == pytest.approx(0.33, abs=0.1)
    assert (tmp_path / "epoch_curves.png").read_bytes().startswith(b"\x89PNG")


def test_crossner_has_a_column_for_each_domain(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(EXPERIMENTS["crossner"].settings, "epochs", 1)
    sentences = sample_file("train.conll").read_text(encoding="utf-8").split("\n\n")
    for size, domain in enumerate(("ai", "music", "politics"), 1):
        (tmp_path / domain).mkdir()
        (tmp_path / domain / "train.txt").write_text("\n\n".join(sentences[: 5 * size]), "utf-8")
        (tmp_path / domain / "test.txt").write_text("\n\n".join(sentences[:20]), "utf-8")
    flags = "--data-dir", tmp_path, "-m", tmp_path / "runs", "--seeds", 1, "--workers", 1
    rows = table(cli("reproduce", "crossner", "--presets", "crf", *flags).out)
    for domain in ("ai", "music", "politics"):
        run = tmp_path / "runs" / domain / "crf-0"
        f1 = json.loads((run / "test_scores.json").read_text())["f1"]
        assert rows["crf"][f"{domain} test F1"] == f"{100 * f1:.2f}"
        assert "dev" not in json.loads((run / "config.json").read_text())["checksums"]
    assert rows["Transformers, tuned"]["music test F1"] == "73.4"


def test_missing_data_names_the_download(cli, tmp_path):
    assert "download assignment" in error_line(cli("reproduce", "tiny", "--data-dir", tmp_path))
