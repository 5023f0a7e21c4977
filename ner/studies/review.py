"""The loop with an annotation tool: which labels to look at again, and which texts to label."""

import logging
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Unpack

from ner import api, logs, machine
from ner.corpus.formats.exports import TOOLS
from ner.corpus.formats.writing import write_texts
from ner.corpus.reading import ReadOptions, Source, read
from ner.corpus.text import FilePath, ending
from ner.corpus.unlabelled import Unlabelled, as_sources, read_unlabelled
from ner.errors import SettingsError
from ner.files import require_new
from ner.studies.picking import pick
from ner.studies.wrong_labels import find_suspects
from ner.tagger import Tagger

logger = logging.getLogger(__name__)

TOP = 50


def review(
    corpus: Source | None = None,
    *,
    model: FilePath | Tagger | None = None,
    unlabelled: Unlabelled | None = None,
    top: int = TOP,
    output: FilePath | None = None,
    force: bool = False,
    column: str | None = None,
    documents: str | None = None,
    threads: int | None = None,
    verbose: bool = True,
    **reading: Unpack[ReadOptions],
) -> list[Any]:
    """The labels of a corpus that look wrong; or, with a model, the texts to label next.

    Args:
        corpus: whatever `ner.read` takes. With a `model`, it names texts that need no picking.
        model: a run folder, a hub's tagger or a `Tagger`.
        unlabelled: one or more files of raw or tokenized text, a corpus, or a list of texts.
        top: at most so many are returned.
        output: a file for the picked texts: `.jsonl` for doccano, or `.json` for Label Studio.
        force: replace `output` if it exists.
        column, documents: what a text of `unlabelled` is, as for the verb `tag`.
        threads, verbose: as for `ner.train`.
        **reading: as for `ner.read`.

    Returns:
        The most pressing first. For a corpus, each is a `Suspect`, with its `sentence` (from 1),
        `line`, `tokens`, and the `labelled` and `suggested` spans. For a model, each is a
        `LabelledText`, with its `text`, the guessed `spans` and its record's other `fields`.
    """
    if top < 1:
        raise SettingsError(f"--top must be at least 1, not {top}")
    screen = logs.screen(logging.INFO if verbose else logging.WARNING)
    shown = nullcontext() if logs.on_screen() else logs.sent_to(screen)  # the verb has its own
    with shown, machine.limited_to(threads):
        if model is None and unlabelled is None and corpus is not None:
            if output or force or column or documents:
                raise SettingsError("-o, --force, --column and --documents go with --unlabelled")
            return find_suspects(read(corpus, **reading))[:top]
        if model is None or unlabelled is None:
            raise SettingsError("give a corpus to review, or -m MODEL and --unlabelled FILE")

        sources = as_sources(unlabelled)
        if output:
            _check_output(Path(output), force, [corpus, *sources])
        done = None if corpus is None else read(corpus, **reading)
        tagger = model if isinstance(model, Tagger) else api.load(model)
        options = reading | ReadOptions(feature_columns=tagger.config.feature_column)
        pool = read_unlabelled(sources, column, documents, **options)
        texts = pick(tagger, pool, top, done)
        if len(texts) < top:
            logger.info(f"Only {len(texts):,} text(s) are new, and no near-copy of another.")
        if output:
            write_texts(texts, output, guessed=True)
            logger.info(f"Wrote {len(texts):,} text(s) to {output}, with the model's guesses.")
        return texts


def _check_output(path: Path, force: bool, inputs: list[Any]) -> None:
    """Before the slow work."""
    if ending(path) not in TOOLS.values():
        raise SettingsError(f"{path}: end the name in .jsonl for doccano, .json for Label Studio")
    if not path.parent.is_dir():
        raise SettingsError(f"there is no folder {path.parent}; make it, or choose another -o")
    require_new(path, force, inputs)
