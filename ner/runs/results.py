"""What a finished run leaves for its reader: predictions, scores and the report."""

import json
import logging
from typing import TYPE_CHECKING

from ner.corpus.sentence import Corpus
from ner.corpus.writing import format_columns
from ner.evaluation.aligned import format_results
from ner.evaluation.report import render_report
from ner.evaluation.scores import score
from ner.files import write_text
from ner.runs.folder import RunFolder, best_epoch
from ner.runs.splits import Splits

if TYPE_CHECKING:
    from ner.tagger import Tagger

logger = logging.getLogger(__name__)


def write_results(guess: Corpus, tagger: "Tagger", splits: Splits, folder: RunFolder) -> None:
    """`guess` is the best model's for the dev data; the test data is tagged here, once."""
    dev, history, preset = splits.dev, folder.history(), tagger.config.preset
    report = render_report(
        f"{preset} on {dev.source}",
        dev,
        guess,
        history=history,
        known_entities=folder.known_entities(),
    )
    write_text(folder.path / "results.txt", format_results(dev, guess))
    write_text(folder.path / f"{preset}_predictions.conll", format_columns(dev, guess))
    write_text(folder.path / "report.html", report)
    summary = score(dev, guess).assignment_summary()
    logger.info(f"\nThe best model is that of epoch {best_epoch(history)}. On dev:\n\n{summary}")
    if splits.test:
        guess = tagger.tag_corpus(splits.test)
        scores = score(splits.test, guess)
        write_text(folder.path / "test_predictions.conll", format_columns(splits.test, guess))
        write_text(folder.path / "test_scores.json", json.dumps(scores.as_dict()) + "\n")
        logger.info(f"\nOn test:\n\n{scores.summary()}")
