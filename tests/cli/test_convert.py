import pytest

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
