import json
import random
from itertools import pairwise, product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval import scheme as seqeval_schemes
from seqeval.metrics import classification_report

from ner.corpus.schemes import BARE, BILOU, BIO, BIOES, IOB1, SCHEMES, TOKEN, Span
from ner.corpus.sentence import Corpus, Sentence
from ner.errors import DataError
from ner.evaluation.matching import MAX_LABELS, match
from ner.evaluation.scores import Counts, score

SEQEVAL = {
    BIO: seqeval_schemes.IOB2,
    IOB1: seqeval_schemes.IOB1,
    BIOES: seqeval_schemes.IOBES,
    BILOU: seqeval_schemes.BILOU,
}


def corpus(*sentences, scheme=BIO):
    rows = [tags.split() if isinstance(tags, str) else tags for tags in sentences]
    return Corpus([Sentence(["w"] * len(tags), tags) for tags in rows], scheme)


def counts(scores):
    return scores.gold, scores.found, scores.correct


def seqeval_drops_a_legal_span(tags):
    """In strict IOB1, seqeval has no rule to end a span at `B-X` when `B-Y` comes next."""
    return any(a[0] == b[0] == "B" and a != b for a, b in pairwise(tags))


# Outside its strict mode, seqeval does not know BILOU's prefixes.
@pytest.mark.parametrize(
    ("scheme", "strict"),
    [case for case in product(SEQEVAL, (False, True)) if case != (BILOU, False)],
    ids=lambda value: getattr(value, "name", value),
)
def test_agrees_with_seqeval_on_random_tags(scheme, strict):
    dice, tags = random.Random(0), scheme.tags("XYZ")
    gold = [dice.choices(tags, k=dice.randint(1, 9)) for _ in range(1500)]
    guess = [[dice.choice(tags) if dice.random() < 0.3 else tag for tag in row] for row in gold]
    if strict and scheme is IOB1:
        pairs = zip(gold, guess, strict=True)
        kept = [pair for pair in pairs if not any(map(seqeval_drops_a_legal_span, pair))]
        gold, guess = map(list, zip(*kept, strict=True))
    settings = {"mode": "strict", "scheme": SEQEVAL[scheme]} if strict else {}
    expected = classification_report(gold, guess, output_dict=True, **settings)

    scores = score(corpus(*gold, scheme=scheme), corpus(*guess, scheme=scheme), strict=strict)
    assert list(scores.types) == ["X", "Y", "Z"]
    for name, ours in (scores.types | {"micro avg": scores}).items():
        theirs = [expected[name][key] for key in ("precision", "recall", "f1-score", "support")]
        assert [ours.precision, ours.recall, ours.f1, ours.gold] == pytest.approx(theirs)


@st.composite
def tagged(draw, schemes):
    """Gold and guess for one text, with illegal tags and empty sentences."""
    scheme = draw(st.sampled_from(schemes))
    tag = st.sampled_from(scheme.tags("XY"))
    rows = draw(st.lists(st.lists(st.tuples(tag, tag), max_size=7), max_size=5))
    return [corpus(*([pair[i] for pair in row] for row in rows), scheme=scheme) for i in (0, 1)]


@given(tagged(list(SCHEMES.values())))
def test_counts_and_errors_follow_from_the_decoded_spans(sides):
    expected = dict.fromkeys(["correct", "missed", "spurious", "wrong_boundary", "wrong_type"], 0)
    for wanted, found in zip(*(side.spans() for side in sides), strict=True):
        touching = [(a, b) for a in wanted for b in found if a.start < b.end and b.start < a.end]
        expected["spurious"] += len(set(found) - {b for _, b in touching})
        for span in wanted:
            if span in found:
                expected["correct"] += 1
            elif span[:2] in [other[:2] for other in found]:
                expected["wrong_type"] += 1
            else:
                expected["wrong_boundary" if span in dict(touching) else "missed"] += 1
    scores = score(*sides)
    assert scores.errors | {"correct": scores.correct} == expected
    assert [scores.gold, scores.found] == [sum(map(len, side.spans())) for side in sides]


@given(tagged([BIO]), st.sampled_from(list(SEQEVAL)), st.sampled_from(list(SEQEVAL)), st.booleans())
def test_the_same_entities_score_alike_in_any_scheme(sides, gold_scheme, guess_scheme, strict):
    gold, guess = sides
    scores = score(gold.in_scheme(gold_scheme), guess.in_scheme(guess_scheme), strict=strict)
    assert scores.as_dict() | {"mode": "conlleval"} == score(gold, guess).as_dict()


def test_an_entity_that_opens_with_i_counts_unless_strict():
    gold, guess = corpus("B-X I-X"), corpus("I-X I-X")
    lenient, strict = score(gold, guess), score(gold, guess, strict=True)
    assert (counts(lenient), counts(strict)) == ((1, 1, 1), (1, 0, 0))
    assert "conlleval rules" in lenient.summary()
    assert "strict rules" in strict.summary()


@pytest.mark.parametrize("strict", [False, True])
def test_one_guess_across_two_entities_gets_neither(strict):
    gold, guess = corpus("B-X E-X B-X E-X", scheme=BIOES), corpus("B-X I-X I-X E-X", scheme=BIOES)
    assert counts(score(gold, guess, strict=strict)) == (2, 1, 0)


def test_strict_iob1_keeps_a_legal_span_before_an_illegal_tag():
    tags = corpus("I-X B-X B-Y", scheme=IOB1)
    assert match(tags, tags, strict=True).gold.entities.starts.tolist() == [0, 1]


def test_strict_refuses_another_schemes_prefix_inside_a_span():
    assert counts(score(corpus("B-X I-X"), corpus("B-X E-X"), strict=True)) == (1, 0, 0)


def test_types_that_only_one_side_has():
    scores = score(corpus("B-NEW O B-PER"), corpus("O B-ODD B-PER"))
    assert scores.types == {"PER": Counts(1, 1, 1), "NEW": Counts(1, 0, 0), "ODD": Counts(0, 1, 0)}
    assert scores.confusion.labels == ["PER", "NEW", "ODD", "O"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sentences", [["O O"], [""], []])
def test_no_entities_gives_zeros(sentences):
    scores = score(corpus(*sentences), corpus(*sentences))
    assert (scores.precision, scores.recall, scores.f1, *counts(scores)) == (0,) * 6
    assert "overall 0.00 0.00 0.00 0 0 0" in " ".join(scores.summary().split())
    assert scores.assignment_summary().endswith("Entity level P/R/F1: 0.00/0.00/0.00")
    assert json.loads(json.dumps(scores.as_dict(), allow_nan=False))["types"] == {}


@pytest.mark.parametrize(
    ("guess", "message"),
    [
        (["O", "B-X"], "sentence 2 has 1 tags for the 2 tokens"),
        (["O O", "B-X"], "sentence 1 has 2 tags"),
        (["O"], "ends after sentence 1"),
        (["O", "O B-X", "O"], "ends after sentence 3"),
    ],
)
def test_tags_that_do_not_pair_off_are_refused(guess, message):
    with pytest.raises(DataError, match=message):
        score(corpus("O", "O B-X"), corpus(*guess))


def test_unlabelled_gold_is_refused():
    with pytest.raises(DataError, match="no gold tags"):
        score(Corpus([Sentence(["w"])], BIO), corpus("O"))


def test_words_read_as_labels_are_refused():
    words = corpus([f"w{i}" for i in range(MAX_LABELS + 1)], scheme=TOKEN)
    with pytest.raises(DataError, match="--tag-column"):
        score(words, words)


def test_parts_of_speech_are_scored_by_token():
    gold, guess = corpus("NOUN NOUN VERB O", scheme=TOKEN), corpus("NOUN VERB VERB O", scheme=TOKEN)
    scores = score(gold, guess)
    assert scores.f1 == scores.accuracy == 0.75
    assert repr(scores) == "Scores(accuracy=0.7500, mode='token')"
    for text in (scores.summary(), scores.assignment_summary()):
        assert "Token accuracy: 75.00%" in text
        assert "entit" not in text.lower()


def test_the_assignments_last_line_and_the_repr():
    scores = score(corpus("PER PER O LOC", scheme=BARE), corpus("PER PER O O", scheme=BARE))
    assert scores.assignment_summary().endswith("\nEntity level P/R/F1: 1.00/0.50/0.67")
    assert repr(scores) == (
        "Scores(precision=1.0000, recall=0.5000, f1=0.6667, accuracy=0.7500, mode='conlleval')"
    )


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    ("guess", "found", "errors"),
    [
        ("B-X O O B-X O", 1, {}),  # nobody knows about the last guess
        ("B-X O B-X I-X O", 1, {}),
        ("B-X O O O B-X", 1, {}),  # it was only denied to be a Y
        ("B-X O O O B-Y", 2, {"spurious": 1}),
        ("B-X O B-X O O", 2, {"spurious": 1}),
        ("B-X I-X O O O", 1, {"wrong_boundary": 1}),
    ],
)
def test_guesses_on_unknown_tokens_count_only_where_something_is_known(
    guess, found, errors, strict
):
    tags = ["B-X", "?", "O", "?", "?"]
    gold = Corpus([Sentence(list("abcde"), tags, denied=[Span(4, 5, "Y")])], BIO)
    scores = score(gold, gold.with_tags([guess.split()], BIO), strict=strict)
    assert (scores.gold, scores.found, scores.confusion.tokens) == (1, found, 2)
    assert {kind: count for kind, count in scores.errors.items() if count} == errors
    assert "?" not in scores.confusion.labels
