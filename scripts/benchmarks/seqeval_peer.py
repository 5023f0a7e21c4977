"""seqeval's side of scoring. Like ours, it ends with a printable table."""

from benchmarks.processes import Sentences, Side, passes


def score(gold: Sentences, guess: Sentences) -> Side:
    from seqeval.metrics import classification_report

    yield from passes(lambda tags: classification_report(gold, tags), [guess])
