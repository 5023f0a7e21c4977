import json

import pytest

from ner.corpus.reading import read
from tests.corpora import CASES, entities, problems


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("Ada\tPER\nran\tOTHER\nfar\tOTHER\nto\tOTHER\nOslo\tLOC\n", []),
        ("['Ada', 'saw', 'Oslo']\t['B-PER', 'O', 'B-LOC']\n", []),
        ('[[["Ada", "B-PER"], ["ran", "O"]], [["Oslo", "NNP", "B-LOC"]]]', []),
        ("Ada\tB-PER\nsaw\tO\nOslo\tB-LOC|B-ORG\n", ["passed-over label"]),
    ],
)
def test_other_ways_to_write_two_entities(tmp_path, content, said):
    (path := tmp_path / ("a.json" if content.startswith("[[") else "a.tsv")).write_text(content)
    corpus = read(path)
    assert (entities(corpus), problems(corpus)) == ([("Ada", "PER"), ("Oslo", "LOC")], said)


def test_a_region_of_label_studio_with_no_label_is_unknown(tmp_path):
    tasks = json.loads((CASES / "labelstudio-full.json").read_text())
    del tasks[0]["annotations"][0]["result"][0]["value"]["labels"]
    (path := tmp_path / "export.json").write_text(json.dumps(tasks))
    corpus = read(path)
    assert (list(corpus[0].tags[:3]), problems(corpus)) == (["?", "?", "O"], ["passed-over label"])
