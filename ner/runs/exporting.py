"""Exporting a tagger: finding text to try it on, checking the result, and writing the folder."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from ner.corpus.offsets import cut_alike
from ner.corpus.reading import Source, read
from ner.corpus.schemes import TOKEN
from ner.corpus.sentence import Corpus, Sentence
from ner.corpus.text import FilePath
from ner.errors import DataError, ModelError, NerError, SettingsError
from ner.evaluation.scores import score
from ner.exports import transformers
from ner.exports.checking import require_faithful
from ner.exports.folder import FILES, is_export, onnx_tagger, write_export
from ner.exports.runner import OnnxRunner
from ner.files import require_new, sync
from ner.runs.folder import RunFolder
from ner.runs.inputs import Inputs, sample_file
from ner.runs.loading import load_tagger
from ner.runs.splits import Splits
from ner.tagger import Tagger

logger = logging.getLogger(__name__)

FORMATS = ("onnx", "transformers")
_FILES = {*FILES, *transformers.FILES}
TOKENS_WITHOUT_DEV = 10_000  # on which the changes that int8 brings are then counted


def export_tagger(
    model: FilePath | Tagger, out: Path, format: str, int8: bool, data: Source | None, force: bool
) -> None:
    if format not in FORMATS:
        raise SettingsError(f"--format is {' or '.join(FORMATS)}, not {format!r}")
    if int8 and format != "onnx":
        raise SettingsError("--int8 is for --format onnx; leave out one of the two")
    if format == "onnx" and not (find_spec("tf2onnx") and find_spec("onnx")):
        raise SettingsError("export needs a converter; install it with: pip install '.[export]'")
    _require_replaceable(out, force)
    tagger = model if isinstance(model, Tagger) else load_tagger(model)
    if isinstance(tagger.runner, OnnxRunner):
        raise ModelError(f"{tagger.source} is already exported; give its run folder")
    if tagger.source and out.resolve() == Path(tagger.source).resolve():
        raise SettingsError(f"{out} is the model itself; name a new folder")
    if format == "transformers":
        transformers.require_writable(tagger.featurizer)
    dev = None if data is None else read(data, feature_columns=tagger.config.feature_column)
    dev, text = (dev, dev) if dev else _own_data(tagger)
    with _new_folder(out) as folder:
        if format == "onnx":
            _write_onnx(folder, tagger, int8, dev, text)
        else:
            _write_transformers(folder, tagger, text)
    size = sum(path.stat().st_size for path in out.iterdir())
    logger.info(f"Wrote {out} ({size / 1e6:,.1f} MB).")


def _write_onnx(folder: Path, tagger: Tagger, int8: bool, dev: Corpus | None, text: Corpus) -> None:
    from ner.exports.graphs import Conversion, in_float32

    featurizer, sentences = tagger.featurizer, _sentences(tagger, text)
    original = in_float32(tagger)
    try:
        conversion = Conversion(featurizer, tagger.weights())
        graphs = conversion.graphs()
        converted = onnx_tagger(featurizer, graphs)
        tokens = require_faithful(original, converted, sentences)
    except NerError, MemoryError:
        raise
    except Exception as error:  # neither library has a class for its errors
        problem = " ".join(str(error).split())[:200]
        raise ModelError(f"this model does not convert ({problem}); use its run folder") from error
    logger.info(f"ONNX Runtime agrees with TensorFlow on {tokens:,} tokens, from {text.source}.")
    if int8:
        graphs = conversion.graphs(int8=True)
        logger.info(_cost(converted, onnx_tagger(featurizer, graphs), dev, sentences))
    write_export(folder, featurizer, graphs)


def _write_transformers(folder: Path, tagger: Tagger, text: Corpus) -> None:
    words = sorted({word for sentence in _sentences(tagger, text) for word in sentence.tokens})
    files = transformers.transformers_files(tagger.featurizer, tagger.weights(), words)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    logger.info('Give the pipeline aggregation_strategy="first": only first pieces were trained.')


def _cost(full: Tagger, small: Tagger, dev: Corpus | None, sentences: list[Sentence]) -> str:
    """What int8 does to the score; with no dev data, how many tags it changes."""
    if dev and (dev.scheme is TOKEN) == (full.featurizer.tagset.outer is TOKEN):
        before, after = (100 * score(*cut_alike(dev, t.tag_corpus(dev))).f1 for t in (full, small))
        return f"int8: F1 on {dev.source} goes from {before:.2f} to {after:.2f}."
    mean_length = sum(len(sentence.tokens) for sentence in sentences) / len(sentences)
    some = sentences[: 1 + int(TOKENS_WITHOUT_DEV / mean_length)]
    tags = ([tag for tags in t.tag_tokens(some) for tag in tags] for t in (full, small))
    changed = [a != b for a, b in zip(*tags, strict=True)]
    return (
        f"int8: {sum(changed):,} of {len(changed):,} tags change. "
        "For its cost in F1, give dev data with -d."
    )


def _own_data(tagger: Tagger) -> tuple[Corpus | None, Corpus]:
    """Its run's dev data, if that is still to be found; and some text, whatever else is."""
    try:
        folder = RunFolder.existing(tagger.source or "")
        inputs = Inputs.from_record(
            folder.record()[1]["inputs"], folder.record_file, {"test": None}
        )
        data = Splits.read(inputs, tagger.config.feature_column, tagger.cutter, learn=False)
    except NerError:
        if tagger.config.feature_column:
            raise DataError("cannot find the run's data; give a file like it with -d") from None
        return None, replace(read(sample_file("dev.conll")), source="the bundled sample")
    return data.dev, data.dev or data.train


def _sentences(tagger: Tagger, text: Corpus) -> list[Sentence]:
    return [sentence for sentence in tagger.cutter.for_tagging(text) if sentence.tokens]


def _require_replaceable(out: Path, force: bool) -> None:
    """Even `force` removes only an earlier export: no run, and nothing of the user's own."""
    if out.is_file():
        raise SettingsError(f"{out} is a file; name a new folder")
    was_export = is_export(out) or transformers.is_transformers_export(out)
    for path in out.glob("[!.]*"):
        if not (was_export and path.name in _FILES):
            raise SettingsError(f"{out} holds {path.name}, which is no export's; name a new folder")
    require_new(out, force)


@contextmanager
def _new_folder(out: Path) -> Iterator[Path]:
    """A scratch folder, whose files take the place of those in `out` once they are all whole."""
    out.resolve().parent.mkdir(parents=True, exist_ok=True)
    place = out if out.is_dir() else out.resolve().parent  # on the same disk, and writable
    with TemporaryDirectory(prefix=".partial-", dir=place) as scratch:
        yield Path(scratch)
        new = {path.name: path for path in Path(scratch).iterdir()}
        for path in new.values():
            sync(path)
        out.resolve().mkdir(exist_ok=True)
        for name, path in new.items():  # a process that has an old file open keeps the old content
            path.replace(out / name)
    for name in _FILES - new.keys():  # of an export in the other format
        (out / name).unlink(missing_ok=True)
