"""Rows and columns: sheets, data frames, and the formats with a token on each line."""

import csv
import gzip
import io
import json
import zipfile
import zlib

import numpy as np
import openpyxl
import pandas
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner.corpus import text
from ner.corpus.formats.sheets import read_rows, split_rows
from ner.corpus.reading import read
from ner.errors import DataError
from tests.corpora import CASES, entities, jsonl, pairs, problems

EXPECTED = [(["Ada", "won", "1815"], ["B-PER", "O", "B-DATE"]), (["O'Neil", "so"], ["O", "O"])]
SENTENCES = pandas.DataFrame(EXPECTED, columns=["tokens", "ner_tags"])
WORDS = SENTENCES.explode(["tokens", "ner_tags"]).rename_axis("sentence").reset_index()
STRINGS = SENTENCES.map(" ".join).rename(columns={"tokens": "text"})
TEXTS = pandas.DataFrame(
    {"text": [" Ada won 1815", "O'Neil so"], "label": [[(1, 4, "PER"), (9, 13, "DATE")], []]}
)
FRAMES = {
    "sentences": SENTENCES,
    "arrays": SENTENCES.map(np.array),
    "words": WORDS,
    "first rows": WORDS.assign(sentence=WORDS.sentence.mask(WORDS.sentence.duplicated())),
    "strings": STRINGS,
    "texts": TEXTS,
}


@pytest.mark.parametrize("name", FRAMES)
def test_a_frame_reads_alike_in_memory_and_in_every_file(tmp_path, name):
    frame = FRAMES[name]
    frame.to_csv(tmp_path / "a.csv")
    frame.to_csv(tmp_path / "a.tsv", sep="\t", index=False)
    frame.to_excel(tmp_path / "a.xlsx", index=False, startrow=2)
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    if name != "texts":  # Parquet has no lists of mixed types
        frame.to_parquet(tmp_path / "a.parquet")
    for source in (frame, frame.to_dict("records"), *tmp_path.iterdir()):
        assert pairs(read(source)) == EXPECTED, source


def test_parquet_names_its_integer_tags(tmp_path):
    features = {"ner_tags": {"feature": {"names": ["O", "B-PER"], "_type": "ClassLabel"}}}
    table = pyarrow.table({"tokens": [["Ada", "ran"]], "ner_tags": [[1, 0]], "pos_tags": [[4, 7]]})
    table = table.replace_schema_metadata(
        {"huggingface": json.dumps({"info": {"features": features}})}
    )
    pyarrow.parquet.write_table(table, tmp_path / "train")
    assert entities(read(tmp_path / "train")) == [("Ada", "PER")]


def test_excel_numbers_are_tokens_and_other_sheets_are_named(tmp_path):
    book = openpyxl.Workbook()
    for row in (["My corpus"], ["Word", "Tag"], [1815, "B-DATE"], [], [2.5, "O"]):
        book.active.append(row)
    book.create_sheet("notes", 0).append(["Labelled in May"])
    book.save(tmp_path / "a.xlsx")
    corpus = read(tmp_path / "a.xlsx")
    assert pairs(corpus) == [(["1815"], ["B-DATE"]), (["2.5"], ["O"])]
    assert problems(corpus) == ["passed-over sheet"]


cells = st.text('a ,"\r\n\t', max_size=5).map("x{}".format) | st.sampled_from(
    ['"', "", "\nb", " b"]
)


@given(st.lists(st.lists(cells, min_size=2, max_size=3), max_size=4), st.sampled_from(",\t"))
def test_rows_are_cut_as_the_standard_library_writes_them(rows, separator):
    written = io.StringIO(newline="")
    csv.writer(written, delimiter=separator).writerows(rows)
    lines = io.StringIO(written.getvalue(), newline="")
    assert [row for _, row in split_rows(lines, separator)] == rows


@pytest.mark.parametrize("tag", ["O", "PUNCT"])
def test_quotes_that_nobody_escaped_swallow_no_rows(file, tag):
    tokens = ['"', "a", '"', "b"]
    assert read(file("word,tag\n" + "".join(f"{t},{tag}\n" for t in tokens)))[0].tokens == tokens


def test_rows_by_name(file):
    path = file('My texts\n\nid;text\n1;"a, b\nc"\n;\n2;d\n', "texts.csv")
    assert list(read_rows(path)) == [
        (4, {"id": "1", "text": "a, b\nc"}),
        (7, {"id": "2", "text": "d"}),
    ]


def test_other_columns_are_kept_and_features_are_never_tags(file):
    path = file("Word,Gazetteer,Tag\nAda,B-X,B-PER\nran,O,O\n")
    corpus = read(path, feature_columns=["gazetteer"])
    assert (corpus[0].tags, problems(corpus)) == (["B-PER", "O"], [])
    assert dict(corpus[0].columns) == {"2": ["B-X", "O"], "gazetteer": ["B-X", "O"]}
    assert problems(read(path)) == ["passed-over label"]
    assert read(file("Ada B-X B-PER\n"), feature_columns=[2])[0].tags == ["B-PER"]
    assert read(file("Ada NNP\n"), feature_columns=["2"], labelled=False)[0].tags == ()
    record = {"tokens": ["Ada"], "POS": [7], "tags": ["B-PER"], "id": 1}
    assert dict(read(file(jsonl(record)))[0].columns) == {"pos": ["7"]}
    with pytest.raises(DataError, match=r"no --feature-column lemma;.*: pos"):
        read([record], feature_columns=["lemma"])


def test_a_question_mark_is_a_part_of_speech_and_a_dash_alone_is_outside(file):
    corpus = read(file("Why WRB\n? ?\n"))
    assert [span.label for span in corpus.spans()[0]] == ["WRB", "?"]
    assert read(file("Ada B-PER\nran -\n"))[0].tags == ["B-PER", "O"]
    assert read(file("Ada B-PER\nran O\nfar -\n"))[0].tags == ["B-PER", "O", "?"]


def test_spaces_in_a_label_but_no_stray_words(file):
    rows = "a O\nb O\nc B-X\nd O\n"
    assert entities(read(file(rows + "e B-art work\n")))[-1] == ("e", "art work")
    for odd in ("e B-X stray\n", "e O f O\n"):
        with pytest.raises(DataError, match="line 5"):
            read(file(rows + odd))


@pytest.mark.parametrize(
    ("line", "tokens", "tags"),
    [
        ("1/2/B-NUM of/O a/b/O", ["1/2", "of", "a/b"], ["B-NUM", "O", "O"]),
        ("Emma_B-WORK_OF_ART a_b_O", ["Emma", "a_b"], ["B-WORK_OF_ART", "O"]),
        ("the/DT dog/NN ran/VBD ./.", ["the", "dog", "ran", "."], ["DT", "NN", "VBD", "."]),
        ("林若在\tB-PER I-PER O", ["林", "若", "在"], ["B-PER", "I-PER", "O"]),
    ],
)
def test_a_sentence_on_a_line(file, line, tokens, tags):
    assert pairs(read(file(line))) == [(tokens, tags)]


def test_webanno_layers_stacks_escapes_and_parts_of_tokens(file):
    rows = [
        "#FORMAT=WebAnno TSV 3.3",
        "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue",
        "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value",
        "#T_RL=webanno.custom.Link|kind|BT_webanno.custom.Span",
        "",
        "#Text=York Bank\\_x 🎉Oslos it",
        "1-1 0-4 York NNP *[1]|* BIG\\_ORG[1]|LOC _ _ ",
        "1-2 5-11 Bank\\_x NNP *[1] BIG\\_ORG[1] _ _ ",
        "1-3 12-19 🎉Oslos NNP _ _ _ _ ",
        "1-3.1 14-18 Oslo _ * LOC _ _ ",
        "1-4 20-22 it PRP * * _ _ ",
    ]
    path = file("\n".join(row.replace(" ", "\t") if row[:1] == "1" else row for row in rows))
    corpus = read(path)
    tags = ["B-BIG_ORG", "I-BIG_ORG", "O", "B-LOC", "O", "?"]
    assert pairs(corpus) == [(["York", "Bank_x", "🎉", "Oslo", "s", "it"], tags)]
    assert sorted(problems(corpus)) == ["overlapping span", "passed-over label"]
    assert read(path, tag_column="POS")[0].tags == ["NNP", "NNP", "NNP", "PRP"]


def webanno(layers, *rows):
    head = ["#FORMAT=WebAnno TSV 3.3", *(f"#T_{layer}" for layer in layers), "", ""]
    return "\n".join([*head, *(row.replace(" ", "\t") for row in rows), ""])


def test_joined_webanno_files_keep_their_own_layers_in_any_order(file):
    names, link = "SP=x.NamedEntity|value", "RL=x.Link|kind|BT_x.NamedEntity"
    first = webanno([link, names], "1-1 0-3 St. met 2-1 LOC[1]", "", "2-1 4-8 Olav _ _ LOC[1]")
    second = webanno([names], "1-1 0-3 Ada PER[1]", "1-2 4-8 King PER[1]")
    corpus = read(file(first + second))
    assert entities(corpus) == [("St. Olav", "LOC"), ("Ada King", "PER")]
    assert [sentence.document for sentence in corpus] == [0, 1]


@pytest.mark.parametrize(
    ("layer", "cells"),
    [("PER|", ["*[1]", "*[1]", "_"]), ("Name|value", ["B-PER", "I-PER", "O"])],
)
def test_webanno_layers_without_values_or_with_tags_for_values(file, layer, cells):
    rows = ["1-1 0-3 Ada NNP", "1-2 4-8 King NNP", "1-3 9-12 ran VBD"]
    rows = map(" ".join, zip(rows, cells, strict=True))
    corpus = read(file(webanno(["SP=x.POS|PosValue", f"SP=x.{layer}"], *rows)))
    assert corpus[0].tags == ["B-PER", "I-PER", "O"]


@pytest.mark.parametrize(
    ("written", "tokens"),
    [
        ("nn:Oslo nn:: nn:ja", "Oslo : ja"),
        ("北0 京1 10", "北 京 1"),
        ("re:Oslo a:b c:d", "re:Oslo a:b c:d"),
        ("A4 B52 C3", "A4 B52 C3"),
    ],
)
def test_what_is_stuck_to_every_token_is_no_part_of_it(file, written, tokens):
    corpus = read(file("".join(f"{word}\tB-X\n" for word in written.split())))
    assert corpus[0].tokens == tokens.split()


def test_a_column_of_nested_spans_is_passed_over_and_said(file):
    rows = ["#\tpaper\t[2001-02-03]\t", "1\tBank\tB-ORG\tO", "2\tof\tI-ORG\tO"]
    corpus = read(file("\n".join([*rows, "3\tYork\tI-ORG\tB-LOC", "4\twon\tO\tO"])))
    assert entities(corpus) == [("Bank of York", "ORG")]
    assert problems(corpus) == ["passed-over label"]


def test_singles_without_ends_are_bio(file):
    corpus = read(file("Ada B-PER\nKing I-PER\nBob S-PER\n"))
    assert (corpus.scheme.name, corpus[0].tags) == ("bio", ["B-PER", "I-PER", "B-PER"])


@pytest.mark.parametrize("tags", ["B-PER OUT OUT B-LOC OUT", "PER _ _ LOC _"])
def test_the_commonest_tag_may_be_another_name_for_outside(tags):
    corpus = read([(["Ada", "ran", "to", "Oslo", "."], tags.split())])
    assert entities(corpus) == [("Ada", "PER"), ("Oslo", "LOC")]


def conllu(*miscs):
    return "".join(f"{n}\tw{n}\t_\tX\t_\t_\t0\t_\t_\t{m}\n" for n, m in enumerate(miscs, 1)) + "\n"


@pytest.mark.parametrize(
    "miscs",
    [
        ("B-PER|SpaceAfter=No", "I-PER", "B-PER", "_", "_", "_", "_"),
        ("NE=PER_1-LOC_2", "NE=PER_1|SpaceAfter=No", "NE=PER_3", "_", "_", "_", "_"),
    ],
)
def test_other_ways_to_put_entities_in_misc(file, miscs):
    corpus = read(file(conllu(*miscs)))
    assert entities(corpus) == [("w1 w2", "PER"), ("w3", "PER")]
    assert problems(corpus) == ["passed-over label"] * ("LOC" in miscs[0])


@pytest.mark.parametrize(
    ("key", "types", "flag"),
    [
        ("NEType", "DRUG DOSE", None),
        ("entity_type", "DRUG DOSE", None),
        ("Entity", "PER DOSE", None),
        ("Kind", "PER LOC", None),
        ("Kind", "DRUG DOSE", "kind"),
        ("NE", "B-DRUG B-DOSE", "NE"),
    ],
)
def test_bare_types_in_misc(file, key, types, flag):
    first, second = types.split()
    miscs = f"{key}={first}|SpaceAfter=No", "_", f"Gloss=x|{key}={second}", "SpaceAfter=No"
    corpus = read(file(conllu(*miscs)), tag_column=flag)
    assert corpus[0].tags == [first, "O", second, "O"] and problems(corpus) == []


def test_a_numbered_entity_may_open_on_a_range(file):
    above = conllu("NE=PER_1").replace("1", "1-2", 1).rstrip("\n")
    corpus = read(file(f"{above}\n{conllu('NE=PER_1', 'NE=PER_1', 'NE=PER_2')}"))
    assert corpus[0].tags == ["B-PER", "I-PER", "B-PER"]


@pytest.mark.parametrize("misc", ["NER=B-PER", "NEType=PER"])
def test_entities_that_begin_below_the_sample_are_reported(file, misc):
    corpus = read(file(conllu("_") * 5000 + conllu(misc)))
    assert problems(corpus) == ["passed-over label"]


def test_known_formats_are_refused_by_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("all.jsonl", "{}")
    (tmp_path / "train.spacy").write_bytes(zlib.compress(b"x"))
    (tmp_path / "a.xmi").write_text('<?xml version="1.0"?>')
    (tmp_path / "cut.parquet").write_bytes((CASES / "hf.parquet").read_bytes()[:500])
    for name, message in (
        ("export.zip", "a zip archive; unzip it"),
        ("train.spacy", "spaCy's DocBin; convert it with: python"),
        ("a.xmi", "UIMA XMI"),
        ("cut.parquet", "not readable as a Parquet file"),
        ("", "a folder with no"),
    ):
        with pytest.raises(DataError, match=message):
            read(tmp_path / name)


def test_a_gzipped_corpus_may_expand_only_so_far(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_EXPANDED_BYTES", 4000)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"a O\n" * 1000))
    assert len(read(tmp_path / "a.gz")[0].tokens) == 1000
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"a O\n" * 1001))
    with pytest.raises(DataError, match=r"expands to more than .*unzip it"):
        read(tmp_path / "a.gz")


@pytest.mark.parametrize(
    "content",
    [
        "TOKEN\tNE-COARSE\tLINK\n# id = a\nNew York\tB-LOC\tQ60\nran\tO\t_\nfar\tO\t_\n",
        "## s_1\t<New York:LOC> ran far\nNew York\tB-LOC\nran\tO\nfar\tO\n",
        "###DOC:1\n\nNew York\tB-LOC\nran\tO\nfar\tO\n",
        "B-LOC New York\nO ran\nO far\n",
        json.dumps({"tokens": [["New York", "ran", "far"]], "tags": [["B-LOC", "O", "O"]]}),
    ],
)
def test_rarer_layouts(file, content):
    assert pairs(read(file(content))) == [(["New York", "ran", "far"], ["B-LOC", "O", "O"])]


def test_ids_that_look_like_tags_are_not_read_as_tags():
    records = [{"id": f"s_{n}", "text": "Ada", "label": [[0, 3, "PER"]]} for n in (1, 2)]
    assert entities(read(records)) == [("Ada", "PER")] * 2
