"""Our scorer against seqeval's report, on the same tags."""

import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from timeit import repeat

from seqeval.metrics import classification_report
from seqeval.scheme import IOB2

from ner.corpus.reading import read
from ner.corpus.schemes import BIO
from ner.corpus.sentence import Corpus
from ner.evaluation.scores import score


def measure(data_dir: Path) -> list[tuple[str, str, float, float]]:
    """Rows of job, peer, our seconds and the peer's. Both sides end with a printable table."""
    gold = read(data_dir / "conll2003" / "eng.testa").in_scheme(BIO)
    gold_tags = [list(sentence.tags) for sentence in gold]
    pool, dice = [tag for tags in gold_tags for tag in tags], random.Random(0)
    guess_tags = [[dice.choice(pool) if dice.random() < 0.05 else t for t in s] for s in gold_tags]
    guess = gold.with_tags(guess_tags, BIO)
    rows = []
    for mode, settings in (("conlleval", {}), ("strict", {"mode": "strict", "scheme": IOB2})):
        ours = _seconds(partial(_report, gold, guess, strict=mode == "strict"))
        theirs = _seconds(partial(classification_report, gold_tags, guess_tags, **settings))
        rows.append((f"score CoNLL-2003 dev, {mode} rules", "seqeval", ours, theirs))
    return rows


def _report(gold: Corpus, guess: Corpus, strict: bool) -> str:
    return score(gold, guess, strict=strict).summary()


def _seconds(job: Callable[[], object]) -> float:
    """The least CPU time of three runs."""
    return min(repeat(job, timer=time.process_time, repeat=3, number=1))
