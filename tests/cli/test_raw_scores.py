"""On raw text, `evaluate` says what `tag` achieves, and `tag` finds what training taught."""

import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import ner
from tests.texts import labelled_text
from tests.trained import *  # noqa: F403 (fixtures)

CASES = Path(__file__).parents[1] / "cases"
COUNTS = ("gold", "found", "correct")


def both_scores(cli, model, data, folder):
    """The counts from `evaluate`, those from `tag` with `score`, and the records of `tag`."""
    tagged = cli("tag", "-m", model, data).out
    (folder / "tagged.jsonl").write_text(tagged, "utf-8")
    commands = ["evaluate", "-m", model, "-d", data], ["score", data, folder / "tagged.jsonl"]
    scores = [json.loads(cli(*command, "--json").out) for command in commands]
    counts = [[each[name] for name in COUNTS] for each in scores]
    return *counts, [json.loads(line) for line in tagged.splitlines()]


def trained(train, folder):
    ner.train(train, train, preset="crf", epochs=3, model_path=folder / "run", verbose=False)
    return folder / "run"


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(labelled_text(), min_size=1, max_size=4))
def test_evaluate_equals_the_score_of_tags_output(cli, hmm, tmp_path, texts):
    records = [{"text": "to London", "label": [[3, 9, "LOC"]]}]
    for text, spans, *_ in texts:
        quoted = [span._asdict() | {"text": text[span.start : span.end]} for span in spans]
        records.insert(0, {"text": text, "label": quoted})
    (data := tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, records)))
    evaluated, scored, tagged = both_scores(cli, hmm, data, tmp_path)
    gold = {(text.line, *span) for text in ner.read(data).texts for span in text.spans}
    found = {
        (line, entity["start"], entity["end"], entity["label"])
        for line, record in enumerate(tagged, 1)
        for entity in record["entities"]
    }
    assert evaluated == scored == [len(gold), len(found), len(gold & found)]


@pytest.mark.parametrize("case", ["elision", "ordinal"])
def test_entities_that_the_usual_cuts_would_hide(cli, tmp_path, case):
    model = trained(CASES / f"{case}-train.jsonl", tmp_path)
    evaluated, scored, _ = both_scores(cli, model, CASES / f"{case}-test.jsonl", tmp_path)
    assert evaluated == scored == [10, 10, 10]


def test_a_model_of_thai_words_reads_thai_text(cli, tmp_path):
    model = trained(CASES / "thai-words-train.conll", tmp_path)
    lines = cli("tag", "-m", model, CASES / "thai-raw.txt").out.splitlines()
    found = [[(e["label"], e["text"]) for e in json.loads(line)["entities"]] for line in lines]
    assert found == 2 * [[("PER", "มาลี"), ("LOC", "ลำปาง")]]
