"""Random raw text with spans, made of the pieces that are hard to cut."""

from hypothesis import strategies as st

from ner.corpus.schemes import Span
from ner.corpus.sentence import LabelledText

WORDS = [
    "London",
    "Paris",
    "John",
    "in",
    "l'",
    "'s",
    "Mr.",
    "U.S.",
    "The",
    "1.",
    "4x400m",
    "中",
    "ไป",
]
MARKS = [*"     .!-,/\n。🙂\u0301\u200b", ". ", "\n\n", "\r\n"]


@st.composite
def labelled_text(draw):
    """Spans lie anywhere, but mostly at the edges of the pieces."""
    pieces = draw(st.lists(st.sampled_from(WORDS + MARKS), min_size=1, max_size=25))
    text = "".join(pieces)
    edges = [len("".join(pieces[:count])) for count in range(len(pieces) + 1)]
    places = st.sampled_from(edges) | st.integers(0, len(text))
    chosen = sorted(draw(st.sets(places, max_size=8)))
    labels = st.sampled_from(["LOC", "PER"])
    pairs = zip(chosen[::2], chosen[1::2], strict=False)
    return LabelledText(text, [Span(start, end, draw(labels)) for start, end in pairs])
