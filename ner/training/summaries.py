"""What training shows: a progress bar, a row for each epoch, the log's tables, and TensorBoard."""

import json
import logging
import shutil
import textwrap
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.histogram.summary_v2 import histogram_pb
from tensorboard.plugins.text.summary_v2 import text_pb
from tqdm import tqdm

from ner import logs
from ner.config import Config
from ner.evaluation.scores import Scores
from ner.model.backend import tf
from ner.model.checkpoints import writing

logger = logging.getLogger(__name__)

HISTOGRAM_SAMPLE = 20_000  # values of a variable; more would not change the picture
_COLUMNS = {  # heading: key in the metrics, factor, format
    "epoch": ("epoch", 1, "d"),
    "train loss": ("train_loss", 1, ".4f"),
    "dev loss": ("dev_loss", 1, ".4f"),
    "precision": ("dev_precision", 100, ".2f"),
    "recall": ("dev_recall", 100, ".2f"),
    "dev F1": ("dev_f1", 100, ".2f"),
    "seconds": ("train_seconds", 1, ".1f"),
}


class Summaries:
    """Each epoch has an event file of its own, so a resumed run can drop a broken epoch's."""

    def __init__(self, directory: Path, config: Config, graph: tf.Graph, finished: int) -> None:
        self.directory, self.config, self.graph = directory, config, graph
        for path in directory.glob(f"*.epoch-{finished + 1:05}"):
            path.unlink()
        shutil.rmtree(self._overlay_directory(finished + 1), ignore_errors=True)

    def start(self) -> None:
        logger.info("\n" + "  ".join(_COLUMNS))

    @contextmanager
    def epoch(self, epoch: int) -> Iterator[None]:
        """Open the epoch's event files."""
        with _quiet_writer_threads(), ExitStack() as stack:
            self._writer = stack.enter_context(self._open(self.directory, epoch))
            self._overlay = None
            if self.config.epoch_curves:
                overlay = self._open(self._overlay_directory(epoch), epoch)
                self._overlay = stack.enter_context(overlay)
            if epoch == 1:
                graph = _training_part(self.graph).SerializeToString()
                with writing(self.directory):
                    self._writer.add_event(tf.Event(wall_time=time.time(), graph_def=graph))
                self._text("settings", _settings(self.config), 0)
            hidden = not logs.on_screen() or None  # None shows it on a terminal only
            self._bar = stack.enter_context(
                tqdm(desc=f"epoch {epoch}", unit=" batches", leave=False, disable=hidden)
            )
            yield

    def expect(self, batches: int) -> None:
        """Say how long the epoch is."""
        self._bar.reset(batches)
        self._batches = 0

    def batch(self, step: int, loss: float, running_loss: float, **scalars: float) -> None:
        """Record one update; `loss` is the mean over its unmasked tokens."""
        named = {f"train/{name}": value for name, value in {"loss": loss, **scalars}.items()}
        self._add(self._writer, _scalars(named), step)
        if self._overlay:
            self._add(self._overlay, _scalars({"loss_by_epoch": loss}), self._batches)
        self._batches += 1
        self._bar.set_postfix_str(f"loss {running_loss:.4f}", refresh=False)
        self._bar.update()

    def end_epoch(
        self,
        row: Mapping[str, float],
        scores: Scores,
        weights: Mapping[str, np.ndarray],
        best: bool,
    ) -> None:
        """Record an epoch's metrics, dev scores and weights."""
        epoch = int(row["epoch"])
        dev = {key.replace("_", "/"): value for key, value in row.items() if key.startswith("dev_")}
        self._add(self._writer, _scalars(dev), epoch)
        self._text("dev/confusion_matrix", scores.confusion.format_matrix(), epoch)
        for name, values in weights.items():
            sample = values.ravel()[:: values.size // HISTOGRAM_SAMPLE | 1]
            self._add(self._writer, histogram_pb(name, sample), epoch)

        self._bar.close()
        cells = (f"{row[key] * by:>{len(h)}{kind}}" for h, (key, by, kind) in _COLUMNS.items())
        logger.info("  ".join(cells) + ("  *" if best else ""))
        logger.debug(f"\n{scores.assignment_summary()}\n")

    def _overlay_directory(self, epoch: int) -> Path:
        return self.directory / f"epoch {epoch}"

    @contextmanager
    def _open(self, directory: Path, epoch: int) -> Iterator[tf.summary.FileWriter]:
        with writing(directory), self.graph.as_default():  # it refuses to start in eager mode
            writer = tf.summary.FileWriter(
                directory, max_queue=1000, flush_secs=5, filename_suffix=f".epoch-{epoch:05}"
            )
        try:
            yield writer
        finally:
            with writing(directory):
                writer.close()

    def _text(self, tag: str, text: str, step: int) -> None:
        """TensorBoard renders text as Markdown; indented as code, a user's labels stay text."""
        self._add(self._writer, text_pb(tag, textwrap.indent(text, "    ")), step)

    def _add(self, writer: tf.summary.FileWriter, summary: Summary, step: int) -> None:
        with writing(self.directory):
            writer.add_summary(summary.SerializeToString(), step)


@contextmanager
def _quiet_writer_threads() -> Iterator[None]:
    """A FileWriter's thread prints its error, although the writer then raises that in ours."""
    name, report = "EventLoggerThread", threading.excepthook

    def from_elsewhere(record: logging.LogRecord) -> bool:
        return record.threadName != name

    threading.excepthook = lambda died: getattr(died.thread, "name", "") == name or report(died)
    tf.get_logger().addFilter(from_elsewhere)
    try:
        yield
    finally:
        tf.get_logger().removeFilter(from_elsewhere)
        threading.excepthook = report


def _training_part(graph: tf.Graph) -> tf.GraphDef:
    """Without the savers and the tagging network, whose many loops would crowd the picture."""
    whole = graph.as_graph_def(add_shapes=True)
    nodes = [node for node in whole.node if not node.name.startswith(("tagging", "save"))]
    loops = [each for each in whole.library.function if each.signature.name.startswith("training")]
    return tf.GraphDef(node=nodes, library={"function": loops}, versions=whole.versions)


def _settings(config: Config) -> str:
    settings = asdict(config) | {"pretrained": Path(config.pretrained).name}  # no local path
    return "\n".join(f"{name:<16}{json.dumps(value)}" for name, value in settings.items())


def _scalars(values: Mapping[str, float]) -> Summary:
    return Summary(value=[{"tag": tag, "simple_value": value} for tag, value in values.items()])
