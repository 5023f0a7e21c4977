"""CRFsuite's side: words and shapes up to two tokens away, affixes, and 100 steps of L-BFGS."""

import re
from pathlib import Path

from benchmarks.processes import Answer, Sentences, Side, passes

_CLASSES = [
    (re.compile(run), mark) for run, mark in (("[A-Z]+", "X"), ("[a-z]+", "x"), (r"\d+", "0"))
]


def _shape(word: str) -> str:
    for run, mark in _CLASSES:
        word = run.sub(mark, word)
    return word


def _features(words: list[str]) -> list[list[str]]:
    lower = ["<s>", "<s>", *map(str.lower, words), "</s>", "</s>"]
    shapes = ["<s>", "<s>", *map(_shape, words), "</s>", "</s>"]
    return [
        [
            *("bias", "w=" + word),
            *("l-2=" + lower[t], "l-1=" + lower[t + 1], "l=" + low),
            *("l+1=" + lower[t + 3], "l+2=" + lower[t + 4]),
            *("s-2=" + shapes[t], "s-1=" + shapes[t + 1], "s=" + shapes[t + 2]),
            *("s+1=" + shapes[t + 3], "s+2=" + shapes[t + 4]),
            *("p1=" + low[:1], "p2=" + low[:2], "p3=" + low[:3], "p4=" + low[:4]),
            *("x1=" + low[-1:], "x2=" + low[-2:], "x3=" + low[-3:], "x4=" + low[-4:]),
        ]
        for t, (word, low) in enumerate(zip(words, lower[2:], strict=False))
    ]


def _read(path: str) -> list[tuple[list[str], list[str]]]:
    """A file as `convert` writes it: a token and its tag on each line."""
    blocks = Path(path).read_text(encoding="utf-8").strip().split("\n\n")
    rows = ([line.split() for line in b.splitlines()] for b in blocks if "-DOCSTART-" not in b)
    return [([row[0] for row in block], [row[-1] for row in block]) for block in rows]


def train(train: str, dev: str, model: str, steps: int = 100) -> Answer:
    import pycrfsuite

    settings = {"c1": 0.01, "c2": 0.1, "max_iterations": steps}
    trainer = pycrfsuite.Trainer(
        params=settings | {"feature.possible_transitions": 1}, verbose=False
    )
    for words, tags in _read(train):
        trainer.append(_features(words), tags)
    trainer.train(model)
    tagger = pycrfsuite.Tagger()
    tagger.open(model)
    return {"tags": [tagger.tag(_features(words)) for words, _ in _read(dev)]}


def tag_tokens(model: str, sentences: Sentences) -> Side:
    import pycrfsuite

    tagger = pycrfsuite.Tagger()
    tagger.open(model)
    yield from passes(lambda ss: [tagger.tag(_features(s)) for s in ss], [sentences], "tags")
