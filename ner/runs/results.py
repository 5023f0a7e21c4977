"""What a finished run leaves for its reader: predictions, scores and the report."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path

from ner.corpus.formats.writing import format_columns
from ner.corpus.offsets import cut_alike
from ner.corpus.sentence import Corpus
from ner.evaluation.aligned import format_results
from ner.evaluation.report import render_report
from ner.evaluation.scores import Scores, score
from ner.files import write_text
from ner.runs.folder import RunFolder
from ner.runs.history import best_epoch
from ner.runs.splits import Splits
from ner.tagger import Tagger

logger = logging.getLogger(__name__)


def write_results(tagger: Tagger, data: Splits, folder: RunFolder, guess: Corpus | None) -> None:
    """`guess` is the best model's for the dev data, if at hand. The test data is tagged once."""
    shown: Sequence[Corpus] = ()
    test_scores = None
    if data.dev:
        shown = dev, guess = cut_alike(data.dev, guess or tagger.tag_corpus(data.dev))
        write_text(folder.aligned_results, format_results(dev, guess))
        write_text(folder.dev_predictions, format_columns(dev, guess))
        scores, best = score(dev, guess), best_epoch(folder.history())
        logger.info(f"\nThe best model is that of epoch {best}. On dev:")
        logger.info(f"\n{scores.assignment_summary()}\n\n{scores.summary()}")
    if data.test:
        test, guess = cut_alike(data.test, tagger.tag_corpus(data.test))
        shown, test_scores = shown or (test, guess), score(test, guess)
        write_text(folder.test_predictions, format_columns(test, guess))
        write_text(folder.test_scores, json.dumps(test_scores.as_dict()) + "\n")
        logger.info(f"\nOn test:\n\n{test_scores.summary()}")
    if shown:
        write_text(folder.report, report_on(folder, shown[0], shown[1], test_scores))


def report_on(
    folder: RunFolder, gold: Corpus, guess: Corpus, test: Scores | None = None, strict: bool = False
) -> str:
    """The report's page. A hub model has no history, nor a record of its training data."""
    history, name = folder.history(), folder.path.resolve().name
    model = folder.record()[0].preset if history else name
    return render_report(
        f"{model} on {Path(gold.source).name}",
        gold,
        guess,
        history=history,
        known_entities=folder.known_entities() if history else set(),
        strict=strict,
        run=name,
        best_epoch=best_epoch(history) if history else None,
        test=test,
    )
