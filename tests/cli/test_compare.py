import json

import pytest

RIGHT = "Ada\tB-PER\tB-PER\nran\tO\tO\n\n"
WRONG = "Ada\tB-PER\tB-LOC\nran\tO\tO\n\n"


@pytest.fixture
def runs(tmp_path):
    """Two run folders: `b` is better on dev, and `a` on test."""
    for name, preset, dev, test in (("a", "rnn", 10, 20), ("b", "bilstm-crf", 20, 15)):
        (tmp_path / name).mkdir()
        for prefix, right in ((preset, dev), ("test", test)):
            path = tmp_path / name / f"{prefix}_predictions.conll"
            path.write_text(RIGHT * right + WRONG * (20 - right))
    return tmp_path / "a", tmp_path / "b"


def test_run_folders_and_their_files_agree(cli, runs):
    a, b = runs
    result = json.loads(cli("compare", a, b, "--json").out)
    files = a / "rnn_predictions.conll", b / "bilstm-crf_predictions.conll"
    assert result == json.loads(cli("compare", *files, "--json").out)
    assert (result["a"]["f1"], result["b"]) == (0.5, {"f1": 1, "interval": [1, 1]})
    assert result["p_value"] == pytest.approx(2 / 2**10, abs=0.0015)  # a sign test on 10 sentences
    assert "B is significantly better" in cli("compare", a, b).out


def test_the_test_set_on_request(cli, runs):
    result = json.loads(cli("compare", *runs, "--test", "--json").out)
    assert result["difference"]["f1"] == -0.25


def test_guesses_beside_a_gold_file_strictly_or_not(cli, tmp_path):
    for name, tag in (("gold", "B-LOC"), ("a", "I-LOC"), ("b", "B-LOC")):
        (tmp_path / name).write_text(f"New\t{tag}\nYork\tI-LOC\nslept\tO\n")
    args = "compare", tmp_path / "a", tmp_path / "b", "--gold", tmp_path / "gold", "--json"
    assert json.loads(cli(*args).out)["a"]["f1"] == 1
    assert json.loads(cli(*args, "--strict").out)["a"]["f1"] == 0


def test_spans_of_raw_text_that_cut_words_differently(cli, tmp_path):
    for name, end in (("gold", 9), ("a", 3), ("b", 6)):
        spans = [{"start": 0, "end": end, "label": "LOC"}, {"start": 14, "end": 17, "label": "PER"}]
        record = {"text": "Newcastle met Ada", "entities": spans}
        (tmp_path / f"{name}.jsonl").write_text(json.dumps(record))
    a, b, gold = (tmp_path / f"{name}.jsonl" for name in ("a", "b", "gold"))
    result = json.loads(cli("compare", a, b, "--gold", gold, "--json").out)
    assert result["a"]["f1"] == result["b"]["f1"] == 0.5


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (RIGHT * 19, [], "ends after sentence 19"),
        (RIGHT * 19 + RIGHT.replace("PER", "ORG"), [], "line 58: the gold labels of sentence 20"),
        (RIGHT * 20, ["--samples", "0"], "--samples must be at least 100"),
        (RIGHT * 20, ["--seed", "-1"], "--seed at least 0"),
        (RIGHT * 20, ["--test"], "leave out --test"),
    ],
    ids=["shorter", "other gold", "samples", "seed", "test"],
)
def test_what_cannot_be_compared_gets_one_line(cli, runs, tmp_path, content, flags, message):
    (tmp_path / "other.conll").write_text(content)
    result = cli("compare", runs[0], tmp_path / "other.conll", *flags)
    assert (result.status, result.out, result.err.count("\n")) == (1, "", 1)
    assert message in result.err


def test_folders_without_predictions(cli, runs, tmp_path):
    assert "name a finished run" in cli("compare", runs[0], tmp_path).err
    assert "train with --data-test" in cli("compare", runs[0], tmp_path, "--test").err
