import json

import pytest

from ner.corpus.formats.writing import write_texts
from ner.corpus.reading import read, read_guesses
from ner.corpus.schemes import Span
from ner.corpus.sentence import LabelledText

TEXT = "Ada NNP B-PER\nKing NNP I-PER\nBob NNP B-PER\nin IN O\nYork NNP I-LOC\n"


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in.conll").write_text(TEXT)
    return tmp_path / "in.conll"


def test_a_scheme_is_rewritten_and_what_changed_is_said(cli, source, tmp_path):
    result = cli("convert", source, tmp_path / "out.conll", "--scheme", "BIOES")
    expected = "Ada\tB-PER\nKing\tE-PER\nBob\tS-PER\nin\tO\nYork\tS-LOC\n\n"
    assert (result.status, (tmp_path / "out.conll").read_text()) == (0, expected)
    assert "Not carried over: column 2" in result.err
    assert "Repaired 1 illegal tag sequence(s), the first on line 5" in result.err
    assert "cannot hold" not in result.err


def test_without_a_scheme_tags_pass_through_every_format_untouched(cli, source, tmp_path):
    for name in ("a.jsonl", "b.conllu.gz", "c.conll"):
        assert cli("convert", source, tmp_path / name).status == 0
        source = tmp_path / name
    assert source.read_text().split()[1::2] == TEXT.split()[2::3]


def test_merged_spans_are_counted(cli, source, tmp_path):
    result = cli("convert", source, tmp_path / "out.conll", "--scheme", "io")
    assert "cannot hold 2 span(s) as they are, the first on line 1" in result.err


def test_tokens_that_columns_cannot_hold_are_counted(cli, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"tokens": ["a\\tb", "c"], "tags": ["O", "O"]}')
    assert (
        "cannot hold 1 token(s)" in cli("convert", tmp_path / "in.jsonl", tmp_path / "o.conll").err
    )


@pytest.mark.parametrize("name", ["in.conll", "link.conll", "out.xlsx", "absent/out.conll"])
def test_a_bad_target_is_refused_and_the_input_unharmed(cli, source, tmp_path, name):
    (tmp_path / "link.conll").symlink_to(source)
    result = cli("convert", source, tmp_path / name)
    assert (result.status, result.err.count("\n"), source.read_text()) == (1, 1, TEXT)
    assert {path.name for path in tmp_path.iterdir()} == {"in.conll", "link.conll"}


def test_a_file_is_replaced_only_by_force(cli, source, tmp_path):
    (target := tmp_path / "out.conll").write_text("mine")
    result = cli("convert", source, target)
    assert (result.status, "--force" in result.err, target.read_text()) == (1, True, "mine")
    assert cli("convert", source, target, "--force").status == 0
    assert target.read_text().startswith("Ada")


def test_text_and_fields_survive_both_annotation_tools(cli, tmp_path):
    text = json.dumps(" 🎉 林若\r\n  ran ")
    record = f'{{"n": 1.000000000000000000001, "text": {text}, "label": [[3, 5, "PER"]]}}'
    (tmp_path / "in.jsonl").write_text(record)
    assert cli("convert", tmp_path / "in.jsonl", tmp_path / "tasks.json").status == 0
    (task,) = json.loads((tmp_path / "tasks.json").read_bytes())
    value = {"start": 3, "end": 5, "text": "林若", "labels": ["PER"]}
    assert [result["value"] for result in task["annotations"][0]["result"]] == [value]
    back = tmp_path / "back.jsonl"
    assert cli("convert", tmp_path / "tasks.json", back, "--format", "doccano").status == 0
    written = json.loads(back.read_bytes(), parse_float=str)
    assert (written["text"], written["n"]) == (json.loads(text), "1.000000000000000000001")
    assert written["label"] == [[4, 6, "PER"]]  # in UTF-16 units
    assert read(back).texts[0].spans == [(3, 5, "PER")]


def test_tokens_become_text_with_spans(cli, source, tmp_path):
    assert cli("convert", source, tmp_path / "out.jsonl", "--format", "doccano").status == 0
    spans = [[0, 8, "PER"], [9, 12, "PER"], [16, 20, "LOC"]]
    expected = {"text": "Ada King Bob in York", "label": spans}
    assert json.loads((tmp_path / "out.jsonl").read_text()) == expected


def test_guesses_reach_label_studio_as_predictions(tmp_path):
    write_texts([LabelledText("Ada ran", [Span(0, 3, "PER")])], tmp_path / "a.json", guessed=True)
    assert read_guesses(tmp_path / "a.json").texts[0].spans == [(0, 3, "PER")]
    assert read(tmp_path / "a.json", labelled=False)[0].tags == ["?", "?"]
