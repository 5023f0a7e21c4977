import json
import shutil

import pytest

import ner
from tests.trained import *  # noqa: F403 (fixtures)
from tests.trained import DEV


def test_by_default_the_assignments_outputs_on_the_samples_dev(cli, hmm, tmp_path):
    result = cli("evaluate", "-m", hmm, "-o", tmp_path / "results.txt")
    assignment, per_type = result.out.split("\n\nEntity scores (conlleval rules):")
    assert "go\\gu" in assignment and "Entity level P/R/F1" in assignment
    assert assignment in (hmm / "log").read_text("utf-8")
    assert per_type.split()[7] == "PER"
    assert (tmp_path / "results.txt").read_bytes() == (hmm / "results.txt").read_bytes()
    assert "sample" in result.err


@pytest.mark.parametrize("flags", [["--json"], ["--json", "--strict"]])
def test_json_is_that_of_score(cli, hmm, flags):
    found = json.loads(cli("evaluate", "-m", hmm, "-d", DEV, *flags).out)
    assert found == json.loads(cli("score", hmm / "hmm_predictions.conll", *flags).out)
    assert 0.5 < found["f1"] < 1


def test_data_in_another_format_and_scheme_scores_the_same(cli, hmm, tmp_path):
    cli("convert", DEV, tmp_path / "dev.jsonl", "--scheme", "bilou")
    other = cli("evaluate", "-m", hmm, "-d", tmp_path / "dev.jsonl")
    assert other.out == cli("evaluate", "-m", hmm).out != ""


def test_report_with_and_without_a_run_folder(cli, hmm, tmp_path, monkeypatch):
    cli("evaluate", "-m", hmm, "--report", tmp_path / "run.html")
    tagger = ner.load(hmm)
    monkeypatch.setattr(ner, "load", {"someone/model": tagger}.get)
    assert cli("evaluate", "-m", "someone/model", "--report", tmp_path / "hub.html").status == 0
    run, hub = ((tmp_path / name).read_text("utf-8") for name in ("run.html", "hub.html"))
    assert '"epochs":[{' in run and '"epochs":[]' in hub
    assert run.count("unseen") > hub.count("unseen")


def test_a_type_that_the_model_lacks_is_named_and_missed(cli, hmm, tmp_path):
    (tmp_path / "data").write_text("Take O\naspirin B-DRUG\n")
    result = cli("evaluate", "-m", hmm, "-d", tmp_path / "data", "--json")
    assert json.loads(result.out)["types"]["DRUG"]["recall"] == 0 and "DRUG" in result.err


def test_parts_of_speech_are_not_scored_against_entities(cli, hmm, tmp_path):
    (tmp_path / "data").write_text("Dogs NOUN\nbark VERB\n")
    result = cli("evaluate", "-m", hmm, "-d", tmp_path / "data")
    assert result.status == 1 and "--tag-column" in result.err


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        ("-o data", "also an input"),
        ("--report link", "also an input"),
        ("-o run/config.json", "also an input"),
        ("-o run/model/progress.json", "also an input"),
        ("-o out --report ./out", "the same file"),
        ("-o absent/out", "cannot write"),
        ("-o run", "cannot write"),
        ("-d absent", "absent: No such file"),
        ("-d unlabelled", "no tags"),
    ],
)
def test_refusals_come_before_the_model(cli, hmm, no_model, tmp_path, monkeypatch, flags, problem):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(hmm, "run")
    shutil.copy(DEV, "data")
    (tmp_path / "link").symlink_to("data")
    (tmp_path / "unlabelled").write_text("Ada\nran\n")
    result = cli("evaluate", "-m", "run", "-d", "data", *flags.split())
    assert result.status == 1 and problem in result.err and result.err.count("\n") == 1
    assert (tmp_path / "data").read_bytes() == DEV.read_bytes()


@pytest.mark.parametrize("flag", ["-o", "--report"])
def test_no_file_is_replaced_without_force(cli, hmm, tmp_path, flag):
    (notes := tmp_path / "notes").write_text("mine")
    result = cli("evaluate", "-m", hmm, flag, notes)
    assert result.status == 1 and "--force" in result.err and notes.read_text() == "mine"
    assert cli("evaluate", "-m", hmm, flag, notes, "--force").status == 0
    assert "London" in notes.read_text("utf-8")
