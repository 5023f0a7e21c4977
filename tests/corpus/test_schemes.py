from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities

from ner.corpus.reading import read
from ner.corpus.schemes import BARE, BILOU, BIO, BIOES, IO, IOB1, TOKEN, Span

LOSSLESS = (IOB1, BIO, BIOES, BILOU)


@given(st.lists(st.sampled_from(BIOES.tags("XY")), max_size=12))
def test_any_tags_decode_as_seqeval_reads_them(tags):
    assert BIOES.decode(tags) == [
        (start, end + 1, label) for label, start, end in get_entities(tags)
    ]


@pytest.mark.parametrize("scheme", [BARE, IO, *LOSSLESS], ids=lambda scheme: scheme.name)
def test_the_legal_sequences_are_exactly_those_that_encoding_writes(scheme):
    for tags in product(scheme.tags("XY"), repeat=3):
        written = scheme.encode(scheme.decode(tags), 3) == list(tags)
        assert written == (not scheme.illegal(tags)), tags


def test_a_token_label_is_whole_and_never_joins_its_neighbour():
    assert TOKEN.decode(["I-X", "I-X", "O"]) == [(0, 1, "I-X"), (1, 2, "I-X"), (2, 3, "O")]


@pytest.mark.parametrize("scheme", LOSSLESS, ids=lambda scheme: scheme.name)
def test_the_same_entities_give_equal_spans_in_every_scheme(scheme):
    spans = [Span(0, 2, "PER"), Span(2, 3, "PER"), Span(4, 7, "LOC")]
    corpus = read([(list("abcdefg"), scheme.encode(spans, 7))])
    assert (corpus.scheme, corpus.spans()) == (scheme, [spans])


@pytest.mark.parametrize(
    ("written", "scheme", "tags"),
    [
        ("I-X O I-X", IO, "I-X O I-X"),
        ("B-X O I-X O I-X", BIO, "B-X O I-X O I-X"),
        ("PER PER O", BARE, "PER PER O"),
        ("PER 0 0", BARE, "PER O O"),
        ("E-MAIL PER PER O", BARE, "E-MAIL PER PER O"),
        ("DET NOUN -LRB-", TOKEN, "DET NOUN -LRB-"),
        ("b-per i-per o", BIO, "B-per I-per O"),
        ("B_PER I_PER _", BIO, "B-PER I-PER O"),
        ("PER-B PER-I -", BIO, "B-PER I-PER O"),
        ("B-X M-X E-X", BIOES, "B-X I-X E-X"),
        ("B-Cite\u0301 I-Cit\xe9", BIO, "B-Cit\xe9 I-Cit\xe9"),
        ("B I O", BIO, "B-ENTITY I-ENTITY O"),
    ],
)
def test_the_scheme_and_the_spelling_are_found(written, scheme, tags):
    corpus = read([(["word"] * len(written.split()), written.split())])
    assert (corpus.scheme, corpus.sentences[0].tags) == (scheme, tags.split())
