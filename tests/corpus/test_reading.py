import json
from contextlib import suppress
from itertools import pairwise

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ner.corpus.offsets import cut_alike
from ner.corpus.reading import read, read_guesses, read_predictions
from ner.corpus.schemes import BIO, TOKEN
from ner.corpus.sentence import Sentence
from ner.corpus.text import MAX_SENTENCE_TOKENS
from ner.errors import DataError
from ner.evaluation.predictions import pair_up
from tests.corpora import CASES, entities, jsonl, pairs

CLEAN = "Ada\tB-PER\nKing\tI-PER\nran\tO\n\nin\tO\nYork\tB-LOC\n"
EXPECTED = [(["Ada", "King", "ran"], ["B-PER", "I-PER", "O"]), (["in", "York"], ["O", "B-LOC"])]
NAMES = ["O", "B-PER", "I-PER", "B-LOC"]
reusing_a_file = settings(
    max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


def table(row, header="", gap="\n"):
    """The expected sentences, each token on a line after the pattern `row`."""
    blocks = [
        "".join(
            row.format(
                word=word, tag=tag, i=i, s=s, first=f"Sentence: {s}" * (i == 1), id=NAMES.index(tag)
            )
            + "\n"
            for i, (word, tag) in enumerate(zip(*sentence, strict=True), 1)
        )
        for s, sentence in enumerate(EXPECTED, 1)
    ]
    return header + gap.join(blocks)


FORMS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.strip().replace("\n", "\r\n"),
    "separator lines with a tab": CLEAN.replace("\n\n", "\n\t\n \n"),
    "spaces": table("  {word}   {tag} "),
    "aligned with tabs": CLEAN.replace("Ada\t", "Ada\t\t").replace("in\t", "in\t\t"),
    "one line typed with a space": CLEAN.replace("King\t", "King "),
    "a last column that is mostly empty": table("{word}\t{tag}\t").replace("LOC\t", "LOC\tQ42"),
    "index": table("{i}\t{word}\t{tag}"),
    "tag first": table("{tag} {word}"),
    "tag in the middle": table("{i}\t{word}\t{tag}\t-\tx{i}"),
    "chunks": table("{word} NN I-NP {tag}"),
    "chunks last": table("{word} {tag} I-NP"),
    "offsets": table("{word} 1042 {i}0 {i}5 {tag}"),
    "sentence ids": table("s{s}\t{word}\t{tag}", gap=""),
    "comments": "# sent_id = 1\n# note\n#\n" + table("{word} {tag}", gap="\n# text = in O\n"),
    "comment as wide as a row": table("{word} _ _ {tag}", "# text = Vitamin\n# text = O\n"),
    "comment with a tab": table("{word} _ _ {tag}", "# id 12ab\tdomain=en\n"),
    "conllu": table("{i}\t{word}\t_\tX\t_\t_\t0\tdep\t_\tSpaceAfter=No|NE={tag}"),
    "conllu plus": table("{i}\t{word}\t{tag}", "# global.columns = ID FORM NER\n"),
    "csv": table("{s},{word},{tag}", "sentence_id,word,tag\n", gap=""),
    "csv, first row only": table("{first},{word},NN,{tag}", "Sentence #,Word,POS,Tag\n", gap=""),
    "csv, empty rows": table("{word},{tag}", "token,label\n", gap=",\n"),
    "csv, stray empty rows": table("{s},{word},{tag}\n", "sentence,token,ner\n", gap=""),
    "csv, unnamed ids": table("{s},{word},{tag}", "tweet,token,ner\n", gap=""),
    "csv, pandas index": table("{s}{i},{s},{word},{tag}", ",sent,words,labels\n", gap=""),
    "csv, no header": table("{word},{tag}"),
    "semicolons and a title": table(
        '"{tag}"; "{word}";{s};', "My data\n\nTAG;Word ;Sent;\n", gap=""
    ),
    "tsv": table("{first}\t{word}\t{tag}", "sentence\ttoken\ttag\n", gap=""),
    "jsonl": jsonl(*({"id": 1, "ner_tags": g, "pos_tags": t, "tokens": t} for t, g in EXPECTED)),
    "jsonl, own key": jsonl(*({"words": t, "mine": g} for t, g in EXPECTED)),
    "json array": json.dumps([{"tokens": t, "labels": g} for t, g in EXPECTED], indent=2),
    "doccano": jsonl(
        {"text": "Ada King ran", "label": [[0, 8, "PER"]]},
        {"text": "in York", "label": [[3, 7, "LOC"]]},
    ),
    "doccano with relations": jsonl(
        {
            "text": "Ada King ran",
            "entities": [{"start_offset": 0, "end_offset": 8, "label": "PER"}],
        },
        {"text": "in York", "entities": [{"start_offset": 3, "end_offset": 7, "label": "LOC"}]},
    ),
    "spacy": jsonl(
        ["Ada King ran", {"entities": [[0, 8, "PER"]]}],
        {"text": "in York", "entities": [{"start": 3, "end": 7, "label": "LOC", "text": "York"}]},
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_sentences(file, form):
    corpus = read(file(FORMS[form]))
    assert (pairs(corpus), corpus.scheme) == (EXPECTED, BIO)


@pytest.mark.parametrize("separator", ["\t", " "])
def test_hashtags_are_tokens_and_comments_are_not(file, separator):
    text = "# sent_id = 3\n#|O\n#Paris|B-LOC\n\n#a=b|O\n#|O\n".replace("|", separator)
    assert [s.tokens for s in read(file(text))] == [["#", "#Paris"], ["#a=b", "#"]]


@pytest.mark.parametrize("after", ["\n", "\n\n"])
def test_docstart_is_a_boundary_wherever_it_stands(file, after):
    start = "-DOCSTART- -X- O O" + after
    corpus = read(file(f"{start}a\tO\n\nb\tO\n{start}c\tO\n{start}"))
    assert [(s.tokens, s.document) for s in corpus] == [(["a"], 0), (["b"], 0), (["c"], 1)]


def test_a_document_column_is_kept(file):
    corpus = read(file("doc_id,sentence,word,tag\nx,1,a,O\nx,2,b,O\ny,2,c,O\n"))
    assert [(s.tokens, s.document) for s in corpus] == [(["a"], 0), (["b"], 0), (["c"], 1)]


def test_odd_tokens_are_kept_as_they_are(file):
    tokens = ["New York", "10\xa0000", "\xa0", "NA", "null", '"', '"a"', ",", "12", "O", "{"]
    assert read(file("".join(f"{token}\tO\n" for token in tokens))).sentences[0].tokens == tokens
    quoted = 'word,tag\n"New York",O\nNA,O\n"""",O\n",",O\n",O\n'
    assert read(file(quoted)).sentences[0].tokens == ["New York", "NA", '"', ",", '"']


@pytest.mark.parametrize("row", ["{word}", "{i}\t{word}", "{i}\t{word}" + "\t_" * 8])
def test_tokens_alone_need_no_dummy_labels(file, row):
    path = file(table(row))
    assert pairs(read(path, labelled=False)) == [(tokens, ()) for tokens, _ in EXPECTED]
    with pytest.raises(DataError, match="line 1: no tags"):
        read(path)


@pytest.mark.parametrize("text", ["the DET\ndog NOUN\nran VERB\n", "DET the\nNOUN dog\nVERB ran\n"])
def test_parts_of_speech_are_found_on_either_side(file, text):
    corpus = read(file(text))
    assert pairs(corpus) == [(["the", "dog", "ran"], ["DET", "NOUN", "VERB"])]
    assert corpus.scheme is TOKEN


def test_conllu_skips_ranges_and_empty_nodes_and_keeps_the_lines(file):
    rows = [("1-2", "don't", "_"), ("1", "do", "AUX"), ("1.1", "x", "X"), ("2", "n't", "PART")]
    text = "".join(f"{i}\t{word}\tlemma\t{pos}\tVB\t_\t0\troot\t_\t_\n" for i, word, pos in rows)
    (sentence,) = read(file(text))
    assert (sentence.tokens, sentence.tags) == (["do", "n't"], ["AUX", "PART"])
    assert sentence.line_of(1) == 4
    assert read(file(text), tag_column="xpos").sentences[0].tags == ["VB", "VB"]


def test_an_ambiguous_file_shows_its_candidates_and_the_flag_settles_it(file):
    path = file(table("{word}\tB-X\t{tag}"))
    with pytest.raises(DataError, match=r"column 2 \['B-X'\] or column 3 .*--tag-column"):
        read(path)
    assert pairs(read(path, tag_column=3)) == EXPECTED
    assert pairs(read(path, labelled=False))[0] == (["Ada", "King", "ran"], ())
    with pytest.raises(DataError, match="no --tag-column 9; it has column 1"):
        read(path, tag_column=9)


def test_unknown_header_names_are_asked_for(file):
    path = file(table("{word};{tag}", "Wort;Etikett\n"), "daten.csv")
    with pytest.raises(DataError, match=r"Etikett.*--tag-column"):
        read(path)
    assert pairs(read(path, token_column="wort", tag_column="Etikett")) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        table("{word}\t{id}"),
        table("{s},{word},{id}", "sentence,word,label\n"),
        jsonl(*({"tokens": t, "ner_tags": [NAMES.index(tag) for tag in g]} for t, g in EXPECTED)),
    ],
)
def test_integer_tags_need_their_names(file, text):
    assert pairs(read(file(text), tag_names=NAMES)) == EXPECTED
    assert pairs(read(file(text), tag_names=", ".join(NAMES))) == EXPECTED
    for names in (None, NAMES[:-1]):
        with pytest.raises(DataError, match="--tag-names"):
            read(file(text), tag_names=names)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no sentences"),
        ("-DOCSTART- O\n\n# only = this\n", "no sentences"),
        (CLEAN + "#Paris\n", "line 7: '#Paris' does not have the file's 2 column"),
        (CLEAN + "New York\n", "line 7: 'New York' does not have"),
        (CLEAN + "Bob\tPER\n", "line 7: 'Bob' has the tag 'PER'"),
        ("word,tag\na,O\nb,\n", "line 3: 'b' has no tag"),
        ("word,tag\na,O\n,,O\n", "line 3: ',,O' does not have"),
        ("text,label\nWe liked it a lot,good\n", 'line 2: "good" is not a span'),
        ('{"tokens": ["a"], "tags": ["O"]}\n{"tokens": ["a"\n', "line 2: not valid JSON"),
        ('{"tokens": ["a", "b"], "tags": ["O"]}', "line 1: 1 tags for 2 tokens"),
        ('{"tokens": ["a"], "tags": ["O"]}\n\n{"tokens": ["a"]}', "line 3: 'tags' must be a list"),
        ('{"text": "a", "label": ["good"]}', 'line 1: "good" is not a span'),
        ('{"body": "a"}', "line 1: no `text`"),
        ("word " * 1001, "more than 1,000 columns"),
        ("Ada King ran home\n", "if this is running text"),
        ("a O\n" * (MAX_SENTENCE_TOKENS + 1), "line 1: a sentence of more than 200,000"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files_are_refused_by_name_and_line(file, text, message):
    with pytest.raises(DataError, match=f"data.*{message}"):
        read(file(text))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(DataError, match="absent: No such file"):
        read(tmp_path / "absent")


def test_sentences_in_memory():
    corpus = read(iter([EXPECTED[0], Sentence(*EXPECTED[1])]))
    assert pairs(corpus) == EXPECTED
    assert read(corpus) is corpus
    assert pairs(read([("a", "b"), []], labelled=False)) == [(["a", "b"], ()), ([], ())]
    assert pairs(read([(["a"], [1])], tag_names=NAMES)) == [(["a"], ["B-PER"])]


@pytest.mark.parametrize(
    "bad", ["Ada ran", (["a"], ["O", "O"]), ["a", "b"], [1], ("a b", ["O"]), {}]
)
def test_bad_sentences_in_memory_are_numbered(bad):
    with pytest.raises(DataError, match="sentence 2: "):
        read([EXPECTED[0], bad])


def test_spans_are_trimmed_tokens_split_and_losses_counted(file, caplog):
    text = "🙂 Ada King saw Yorkers. Oh! Calcutta! ran."
    spans = [
        [1, 11, "PER"],
        [6, 14, "X"],
        [15, 19, "LOC"],
        [24, 37, "ART"],
        [5, 6, "X"],
        [40, 99, "X"],
    ]
    corpus = read(file(jsonl({"text": text, "label": spans})))
    assert entities(corpus) == [("Ada King", "PER"), ("York", "LOC"), ("Oh ! Calcutta !", "ART")]
    assert "".join(token for s in corpus for token in s.tokens) == text.replace(" ", "")
    kinds = sorted(problem.kind for problem in corpus.origin.losses)
    assert kinds == ["misplaced span", "misplaced span", "overlapping span"]
    assert "left out 2 misplaced span(s)" in caplog.text


def test_prodigy_verdicts_and_quoted_texts_are_heeded(file):
    span = {"start": 0, "end": 3, "label": "PER", "token_start": 0, "token_end": 0}
    tokens = [{"text": "Ada", "start": 0, "end": 3, "id": 0}]
    records = [
        {"text": "Ada", "tokens": tokens, "spans": [span], "answer": "accept"},
        {"text": "Not", "spans": [span], "answer": "reject"},
        {"text": "nobody", "answer": "accept"},
        {"text": "a Bob", "spans": [span | {"text": "Bob"}]},
    ]
    corpus = read(file(jsonl(*records)))
    assert [s.tags for s in corpus] == [["B-PER"], ["O"], ["O", "?"]]
    assert [(p.kind, p.line) for p in corpus.origin.losses] == [
        ("skipped record", 2),
        ("misplaced span", 4),
    ]


@reusing_a_file
@given(st.text("aB .!\n'é東", min_size=1, max_size=30), st.lists(st.integers(0, 30), unique=True))
def test_spans_that_do_not_overlap_all_survive(file, text, edges):
    text = "x" + text
    edges = sorted(edge for edge in edges if edge <= len(text))
    spans = [[a, b, "X"] for a, b in pairwise(edges) if text[a:b].strip()]
    corpus = read(file(jsonl({"text": text, "label": spans})))
    found = [words.replace(" ", "") for words, _ in entities(corpus)]
    assert found == ["".join(text[a:b].split()) for a, b, _ in spans]


@pytest.mark.parametrize(
    "text",
    [
        table("{word} NN {tag} O"),
        table("{word}\t{tag}\tO\t0.{i}"),
        table("{word},O,{tag}", "token,prediction,gold\n"),
        jsonl(*({"tokens": t, "pred": ["O"] * len(t), "tags": g} for t, g in EXPECTED)),
    ],
)
def test_gold_and_guess_from_one_file(file, text):
    gold, guess = read_predictions(file(text))
    assert pairs(gold) == EXPECTED
    assert guess.spans() == read_guesses(file(text)).spans() == [[], []]


@pytest.mark.parametrize("row", ["{word} {tag}", "{word} NN {tag}", "{word} NN I-NP {tag}"])
def test_a_plain_corpus_is_not_taken_for_predictions(file, row):
    with pytest.raises(DataError, match="last two columns"):
        read_predictions(file(table(row)))


@pytest.mark.parametrize("text", ["a B-X I-X\nb I-X I-X\n", "a X X\nb O X\n"])
def test_guesses_that_show_no_scheme_take_the_gold_one(file, text):
    gold, guess = read_predictions(file(text))
    assert pair_up(gold, guess).scheme is gold.scheme is not TOKEN


def test_two_labellings_of_raw_text_are_cut_alike(file):
    text = "Yorkers saw Oh! Calcutta! there. Ada ran."
    labellings = [[0, 4, "LOC"], [12, 25, "ART"], [33, 36, "PER"]], [[0, 7, "LOC"], [33, 36, "PER"]]
    gold, guess = cut_alike(*(read(file(jsonl({"text": text, "label": s}))) for s in labellings))
    assert [s.tokens for s in gold] == [s.tokens for s in guess]
    assert entities(gold) == [("York", "LOC"), ("Oh ! Calcutta !", "ART"), ("Ada", "PER")]
    assert entities(guess) == [("York ers", "LOC"), ("Ada", "PER")]


PIECES = [*'\t\n ,;"#=_-O01[]{}:\r\0é', "\n\n", "B-X", "word", "tag", "-DOCSTART-", "null", "1-2"]
values = st.recursive(
    st.none() | st.integers(-1, 5) | st.sampled_from(["", "O", "a b", "B-X"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["start", "end", "label"]), inner)
    ),
    max_leaves=6,
)
records = st.dictionaries(st.sampled_from(["text", "tokens", "tags", "label", "doc", "x"]), values)
EXPORTS = [
    path.read_text(encoding="utf-8")
    for path in sorted(CASES.iterdir())
    if path.suffix != ".parquet" and path.stat().st_size < 2000
]


@st.composite
def damaged(draw):
    text = draw(st.sampled_from(list(FORMS.values())) | st.sampled_from(EXPORTS))
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(st.sampled_from(PIECES)) + text[at + draw(st.integers(0, 9)) :]
    return text


@reusing_a_file
@given(
    damaged()
    | st.lists(st.sampled_from(PIECES)).map("".join)
    | st.lists(records, max_size=3).map(lambda found: jsonl(*found)),
    st.sampled_from(["data", "data.csv"]),
)
def test_any_file_is_read_or_clearly_refused(file, text, name):
    path = file(text, name)
    for reader in (read, read_guesses, lambda path: read_predictions(path)[1]):
        with suppress(DataError):
            assert all(len(s.tokens) == len(s.tags) > 0 for s in reader(path))


@pytest.mark.parametrize(
    ("name", "scheme", "counts"),
    [
        ("conll2003/eng.train", "iob1", (14041, 203621, 23499)),
        ("conll2003/eng.testa", "iob1", (3250, 51362, 5942)),
        ("conll2003/eng.testb", "iob1", (3453, 46435, 5648)),
        ("assignment/dev.conll", "bare", (3250, 51362, 5938)),
        ("wnut17/wnut17train.conll", "bio", (3394, 62730, 1975)),
        ("formats/esp.train", "bio", (8323, 264715, 18798)),
        ("formats/zh_gsdsimp-ud-dev.iob2", "bio", (500, 12663, 753)),
        ("formats/trivia10k13test.bio", "bio", (1953, 39035, 5686)),
        ("formats/en_ewt-ud-dev.conllu", "token", (2001, 25147, 25147)),
    ],
)
def test_published_counts(real_data, name, scheme, counts):
    corpus = read(real_data / name, encoding="latin-1" if "esp" in name else None)
    tokens = sum(len(sentence.tokens) for sentence in corpus)
    assert (corpus.scheme.name, (len(corpus), tokens, len(entities(corpus)))) == (scheme, counts)


def test_a_real_doccano_export_loses_no_span(real_data):
    corpus = read(real_data / "formats/doccano.jsonl")
    assert (len({sentence.document for sentence in corpus}), len(entities(corpus))) == (454, 444)
    assert "98 span(s) trimmed" in corpus.origin.layout
