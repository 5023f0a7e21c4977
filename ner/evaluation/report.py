"""`report.html`: one offline page on how a tagger learned, and where it goes wrong."""

from collections.abc import Mapping, Sequence, Set
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from ner.corpus.sentence import Corpus
from ner.evaluation.confusion import Confusion
from ner.evaluation.matching import CORRECT, VERDICTS, Matching, Side, match
from ner.evaluation.scores import Counts, Scores, mode_of, tally

_HEAT_MAP_LABELS = 60


def entity_texts(corpus: Corpus) -> set[str]:
    """The distinct entities of a corpus, each as its tokens joined by spaces."""
    return {
        " ".join(sentence.tokens[start:end])
        for sentence, spans in zip(corpus, corpus.spans(), strict=True)
        for start, end, _ in spans
    }


def render_report(
    title: str,
    gold: Corpus,
    guess: Corpus,
    *,
    history: Sequence[Mapping[str, float]],
    known_entities: Set[str],
    strict: bool = False,
    run: str = "",
    best_epoch: int | None = None,
    test: Scores | None = None,
) -> str:
    """The page, from the rows of `metrics.jsonl` and the `entity_texts` of the training data.

    `run` names the run's folder, and `test` holds the same model's scores on the test data.
    """
    matching = match(gold, guess, strict=strict)
    scores = tally(matching, mode_of(gold, strict))
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return templates.get_template("report.html").render(
        title=title,
        run=run,
        source=Path(gold.source).name,  # pages get shared, and a path tells of its owner
        best_epoch=best_epoch,
        sentences=len(gold),
        unlabelled=np.count_nonzero(~matching.known),
        scores=scores,
        test=test,
        heat_map=_commonest(scores.confusion),
        familiarity=_by_familiarity(gold, matching, known_entities) if known_entities else {},
        history=[{name: _plottable(value) for name, value in row.items()} for row in history],
        mistakes=_wrong_sentences(gold, matching),
        labels=matching.labels,
        verdicts=VERDICTS,
    )


def _plottable(value: object) -> float | None:
    """JSON cannot hold the NaN of a run that diverged."""
    return float(value) if isinstance(value, int | float) and np.isfinite(value) else None


def _commonest(confusion: Confusion) -> list[int]:
    """The rows and columns of the heat map: all, or as many as a page can show."""
    by_size = sorted(range(len(confusion.labels)), key=lambda i: -sum(confusion.counts[i]))
    return sorted(by_size[:_HEAT_MAP_LABELS])


def _by_familiarity(gold: Corpus, matching: Matching, known: Set[str]) -> dict[str, Counts]:
    """Entities that the training data holds word for word, and the rest."""
    tokens = [token for sentence in gold for token in sentence.tokens]

    def seen(side: Side) -> np.ndarray:
        bounds = zip(side.entities.starts.tolist(), side.entities.ends.tolist(), strict=True)
        return np.array([" ".join(tokens[start:end]) in known for start, end in bounds], bool)

    wanted, found = seen(matching.gold), seen(matching.guess)
    correct = matching.gold.verdicts == CORRECT
    groups = {"seen": (wanted, found), "unseen": (~wanted, ~found)}
    return {
        name: Counts(int(wanted.sum()), int(found.sum()), int((wanted & correct).sum()))
        for name, (wanted, found) in groups.items()
    }


def _wrong_sentences(gold: Corpus, matching: Matching) -> list[dict[str, Any]]:
    """Each sentence with a mistake, and both sides' spans as [start, end, type, verdict]."""
    sides = {"gold": matching.gold, "guess": matching.guess}
    wrong = [matching.sentences_of(side)[side.verdicts != CORRECT] for side in sides.values()]
    numbers = np.union1d(*wrong)
    mistakes = [_describe(n, gold, matching) for n in numbers.tolist()]
    for name, side in sides.items():
        sentences = matching.sentences_of(side)
        starts, ends, types = side.entities
        offsets = matching.offsets[sentences]
        spans = np.stack([starts - offsets, ends - offsets, types, side.verdicts], axis=1)
        bounds = np.searchsorted(sentences, [numbers, numbers + 1]).T.tolist()
        for mistake, (first, last) in zip(mistakes, bounds, strict=True):
            mistake[name] = spans[first:last].tolist()
    return mistakes


def _describe(index: int, gold: Corpus, matching: Matching) -> dict[str, Any]:
    sentence = gold.sentences[index]
    start, end = matching.offsets[index : index + 2]
    return {
        "number": index + 1,
        "line": sentence.line,
        "tokens": sentence.tokens,
        "unlabelled": np.flatnonzero(~matching.known[start:end]).tolist(),
    }
