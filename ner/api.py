"""Training, loading and scoring from Python. The package exports these under its own name."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import ner
from ner import calls, logs, machine
from ner.corpus.reading import ReadOptions, Source, is_series, read_pair
from ner.corpus.sentence import Corpus, Sentence
from ner.corpus.text import FilePath
from ner.corpus.unlabelled import Unlabelled
from ner.errors import DataError
from ner.evaluation import scores
from ner.evaluation.matching import check_aligned
from ner.evaluation.predictions import pair_up


def train(
    train: Source | Iterable[FilePath | Corpus] | None = None,
    dev: Source | None = None,
    *,
    test: Source | None = None,
    preset: str | None = None,
    vectors: FilePath | Sequence[FilePath] = (),
    vocab: FilePath | None = None,
    gazetteer: FilePath | Sequence[FilePath] = (),
    teacher: FilePath | ner.Tagger | None = None,
    unlabelled: Unlabelled | None = None,
    column: str | None = None,
    documents: str | None = None,
    model_path: FilePath | None = None,
    init_from: FilePath | None = None,
    resume: bool = False,
    held_out: float | None = None,
    threads: int | None = None,
    verbose: bool = True,
    encoding: str | None = None,
    token_column: int | str | None = None,
    tag_column: int | str | None = None,
    tag_names: Sequence[str] | None = None,
    **settings: Any,
) -> ner.Tagger:
    """Train a tagger and return its best model, whose `source` is the run folder.

    Args:
        train: whatever `ner.read` takes (a path, a corpus, `(tokens, tags)` pairs), or several
            paths or corpora.
        dev: picks the best epoch; without it, see `held_out`.
        test: scored once, at the end.
        preset: such as "crf" or "bilstm-crf"; by default "rnn".
        vectors: one or more vector files or hub models.
        vocab: the words of a vector file that has only numbers.
        gazetteer: one or more files with a term on each line, and perhaps a tab and its type.
        teacher: a run folder, a hub's tagger or a `Tagger`, whose labels for `unlabelled` are
            learnt too. With one, `train` may be left out.
        unlabelled: one or more files of raw or tokenized text, a corpus, or a list of texts.
        column, documents: what a text of `unlabelled` is, as for the verb `tag`.
        model_path: a new folder for the run; by default `results/<preset>/<time>`.
        init_from: a run folder whose model to fine-tune.
        resume: go on with the run in `model_path`, on the same data.
        held_out: the share of `train` that serves as dev data. By default a large corpus spares a
            tenth, and a small one nothing.
        threads: at most so many; by default, as many as the process may really use.
        verbose: show progress on standard error. Warnings are shown either way.
        encoding, token_column, tag_column, tag_names: as for `ner.read`.
        **settings: any other flag of the verb `train`, as in `epochs=5, hidden_size=100`.

    Raises:
        NerError: as `DataError`, `SettingsError`, `ModelError` or `TrainingError`.
    """
    if train is None and not (teacher or resume):
        raise DataError("there is no data to train on; pass a path, or (tokens, tags) pairs")
    settings, sources = calls.settings_and_sources(
        train=train,
        dev=dev,
        test=test,
        preset=preset,
        vectors=vectors,
        vocab=vocab,
        gazetteer=gazetteer,
        teacher=teacher,
        unlabelled=unlabelled,
        column=column,
        documents=documents,
        init_from=init_from,
        held_out=held_out,
        encoding=encoding,
        token_column=token_column,
        tag_column=tag_column,
        tag_names=tag_names,
        **settings,
    )
    with calls.working(verbose, threads):
        from ner.runs.opening import open_run

        with open_run(settings, sources, model_path, resume=resume) as run:
            from ner.training.fit import fit

            fit(run)
        logs.LOGGER.info(f"\nThe model and its log are in {run.folder.path}.")
    return load(run.folder.path, threads=threads)


def load(path: FilePath, *, threads: int | None = None) -> ner.Tagger:
    """The best model of a run folder, or a hub's tagger. Raises `ModelError` if there is none.

    It uses at most so many `threads`; by default, as many as the process may really use.
    """
    from ner.runs.loading import load_tagger

    with machine.limited_to(threads), calls.own_errors():
        return load_tagger(path)


def history(run: FilePath | ner.Tagger) -> list[dict[str, float]]:
    """A row of metrics for each saved epoch of a run folder, or of the run that gave a tagger."""
    from ner.runs.folder import RunFolder

    path = run if isinstance(run, str | os.PathLike) else run.source
    return RunFolder.existing(path or "this tagger's source").history()


def export(
    model: FilePath | ner.Tagger,
    out: FilePath,
    *,
    format: str = "onnx",
    int8: bool = False,
    data: Source | None = None,
    force: bool = False,
    threads: int | None = None,
    verbose: bool = True,
) -> None:
    """Write a tagger as a folder for ONNX Runtime, which `load` takes, or for Transformers.

    Args:
        model: a tagger, or whatever `load` takes.
        format: "onnx" or "transformers".
        int8: keep weights in 8 bits.
        data: labelled data on which to check the result; by default the run's dev data.
        force: replace an earlier export in `out`.

    Raises:
        ModelError: if the model cannot be written so, or does not convert faithfully.
    """
    from ner.runs.exporting import export_tagger

    with calls.working(verbose, threads):
        export_tagger(model, Path(out), format, int8, data, force)


def score(
    gold: Source, guess: Source, strict: bool = False, **reading: Unpack[ReadOptions]
) -> scores.Scores:
    """Score guesses against the gold tags of the same sentences; each may have its own scheme.

    >>> score([["B-PER", "O", "B-LOC"]], [["B-PER", "O", "O"]]).recall
    0.5

    Args:
        gold, guess: a path, a corpus, `(tokens, tags)` pairs, or a list of tags for each sentence,
            as `Tagger.tag_tokens` returns.
        strict: count only entities written as their scheme demands, not by conlleval's rules.
        **reading: as for `ner.read`.

    Raises:
        DataError: if a side cannot be read, or the two do not pair off token by token.
    """
    (gold, gold_has_tokens), (guess, guess_has_tokens) = _with_tokens(gold), _with_tokens(guess)
    gold, guess = read_pair(gold, guess, **reading)
    gold, guess = _named(gold, "the gold data"), _named(guess, "the guess")
    if not (gold_has_tokens and guess_has_tokens):  # so there are no spellings to compare
        check_aligned(gold, guess)
        guess = gold.with_tags((sentence.tags for sentence in guess), guess.scheme)
    return scores.score(gold, pair_up(gold, guess), strict=strict)


def _with_tokens(source: Any) -> tuple[Any, bool]:
    """A source that can be read, and whether its tokens are real; bare tags stand in for theirs."""
    if not is_series(source):
        return source, True
    items = [list(item) if is_series(item) else item for item in source]
    if all(is_series(item) and not any(map(is_series, item[:1])) for item in items):
        return [Sentence(tags, tags) for tags in ([*map(str, item)] for item in items)], False
    return items, True


def _named(corpus: Corpus, name: str) -> Corpus:
    return replace(corpus, source=name) if corpus.origin.format == "memory" else corpus
