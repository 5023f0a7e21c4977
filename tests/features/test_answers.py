"""What is done for many tags or tokens at once, against the plain way for one."""

import numpy as np
import pytest

from ner.corpus.schemes import BIO, BIOES, LENIENT, SCHEMES, TOKEN, Span
from ner.features.templates.lookup import Lookup
from ner.preprocessing.answers import Answers
from ner.preprocessing.tagset import TagSet

PAIRS = [(scheme, scheme) for scheme in SCHEMES.values()] + [(BIO, LENIENT)]
PAIRS += [(outer, inner) for outer in SCHEMES.values() for inner in (BIO, BIOES) if outer != TOKEN]


@pytest.fixture(params=PAIRS, ids=lambda pair: f"{pair[1].name} for {pair[0].name}")
def tagset(request):
    return TagSet(["PER", "B-{}", "X"] + ["O", "?"] * (request.param[0] is TOKEN), *request.param)


def test_spans_and_tags_of_any_paths(tagset):
    random, answers = np.random.default_rng(0), Answers(tagset)
    for sentences in (0, 1, 200):
        lengths = random.integers(0, 6, sentences)
        path = random.integers(len(tagset.tags), size=lengths.sum())
        firsts = lengths.cumsum() - lengths
        each = [path[first : first + n] for first, n in zip(firsts, lengths, strict=True)]
        assert answers.tags(path, lengths) == [tagset.answer(one) for one in each]
        found = zip(*answers.spans(path, lengths), strict=True)
        assert [(s, Span(a - firsts[s], b - firsts[s], label)) for s, a, b, label in found] == [
            (s, span) for s, one in enumerate(each) for span in tagset.spans(one)
        ]


def test_the_tables_hold_the_schemes_rules(tagset):
    tags, inner = tagset.tags, tagset.inner
    assert tagset.continues().tolist() == [[inner.continues(a, b) for b in tags] for a in tags]
    if not tagset.outer.merges:
        assert tagset.rules()[0].tolist() == [[inner.allows(a, b) for b in tags] for a in tags]


@pytest.mark.parametrize("size", [1, 50, 20_000])
def test_a_lookup_finds_what_a_dictionary_does(size):
    random = np.random.default_rng(size)
    candidates = random.integers(0, 2**21, (2 * size, 3)) @ [1, 2**21, 2**42]
    keys = np.unique(candidates[:size])
    ids, lookup = {key: n for n, key in enumerate(keys, 7)}, Lookup(keys, 7)
    for wanted in (random.choice(candidates, n) for n in (0, 10, 5000)):
        assert lookup.ids(wanted).tolist() == [ids.get(key, 0) for key in wanted]
