import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ner.corpus.formats.writing import format_columns, write
from ner.corpus.reading import read, read_predictions
from ner.corpus.schemes import BILOU, BIO, BIOES, IOB1
from ner.corpus.sentence import Corpus, Sentence

AWKWARD = [
    "#",
    "#a",
    "# a = b",
    "O",
    "B-X",
    "1",
    "2",
    '"',
    '"a"',
    ",",
    "a b",
    "word",
    "_",
    "{",
    "-",
]
words = st.sampled_from(AWKWARD) | st.text(
    st.characters(exclude_categories="CZ"), min_size=1, max_size=4
)
rows = st.lists(
    st.tuples(words, st.sampled_from(BIO.tags(["PER", "creative work"]))), min_size=1, max_size=5
)


@st.composite
def corpora(draw):
    sentences, document = [], 0
    for pairs in draw(st.lists(rows, min_size=1, max_size=4)):
        sentences.append(Sentence(*map(list, zip(*pairs, strict=True)), document=document))
        document += draw(st.booleans())
    return Corpus(sentences, BIO).in_scheme(draw(st.sampled_from([IOB1, BIO, BIOES, BILOU])))


def content(corpus):
    return [(s.tokens, s.tags, s.document) for s in corpus], corpus.spans()


@pytest.mark.parametrize("ending", [".conll", ".conllu", ".jsonl.gz"])
@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(corpus=corpora())
def test_what_is_written_reads_back(tmp_path, ending, corpus):
    write(corpus, tmp_path / f"copy{ending}")
    assert content(read(tmp_path / f"copy{ending}")) == content(corpus)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(gold=corpora())
def test_predictions_read_back(tmp_path, gold):
    guess = gold.with_tags((sentence.tags[::-1] for sentence in gold), gold.scheme).in_scheme(BIO)
    (tmp_path / "both").write_text(format_columns(gold, guess), encoding="utf-8")
    assert [*map(content, read_predictions(tmp_path / "both"))] == [content(gold), content(guess)]


@pytest.mark.parametrize("ending", [".conll", ".conllu", ".jsonl"])
@pytest.mark.parametrize("tags", [["DET", "NOUN"], ["O", "PER"], ()])
def test_other_labels_and_none_read_back(tmp_path, ending, tags):
    corpus = read([(["the", "dog"], tags)], labelled=False)
    write(corpus, tmp_path / f"copy{ending}")
    assert content(read(tmp_path / f"copy{ending}", labelled=False)) == content(corpus)


def test_no_token_can_break_a_row():
    corpus = read([(["a\tb", "\n", "", " c"], ["O"] * 4)])
    assert format_columns(corpus) == "a_b\tO\n_\tO\n_\tO\n_c\tO\n\n"
