"""seqeval's side of scoring. Like ours, it ends with a printable table."""

from benchmarks.processes import ROUNDS, Answer, Sentences, timed


def score(gold: Sentences, guess: Sentences) -> Answer:
    from seqeval.metrics import classification_report

    return {"seconds": timed(lambda tags: classification_report(gold, tags), [guess] * ROUNDS)[0]}
