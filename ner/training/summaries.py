"""What training shows: a progress bar, a row for each epoch, the log's tables, and TensorBoard."""

import json
import logging
import textwrap
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import partial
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
from ner.runs.history import History, last_epoch
from ner.training.fitter import Update

logger = logging.getLogger(__name__)

HISTOGRAM_SAMPLE = 20_000  # values of a variable; more would not change the picture
_DEV_SCORES = ("precision", "recall", "f1", "accuracy")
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

    def __init__(self, directory: Path, config: Config, graph: tf.Graph, history: History) -> None:
        self.directory, self.config, self.graph = directory, config, graph
        self.step = int(history[-1]["steps"]) if history else 0  # updates so far
        self._needs_heading = True
        self._epoch = last_epoch(history)
        for path in directory.glob("*.kept"):  # of a shorter run that this one extends
            path.unlink()
        for path in directory.rglob("*.epoch-*"):
            if int(path.suffix.removeprefix(".epoch-")) > last_epoch(history):
                path.unlink()

    @contextmanager
    def of(self, epochs: range, batches: int) -> Iterator[None]:
        """Open the event files for these epochs, each of about so many `batches`."""
        self._epoch = epoch = epochs[-1]
        self._started, self._first_step = time.perf_counter(), self.step
        self._tokens, self._summed_loss = 0, 0.0
        with _quiet_writer_threads(), ExitStack() as stack:
            self._writer = stack.enter_context(self._open(self.directory))
            self._overlay = None
            if self.config.epoch_curves:
                self._overlay = stack.enter_context(self._open(self.directory / f"epoch {epoch}"))
            if epochs[0] == 1:
                graph = _training_part(self.graph).SerializeToString()
                with writing(self.directory):
                    self._writer.add_event(tf.Event(wall_time=time.time(), graph_def=graph))
                self._text("settings", _settings(self.config), 0)
            hidden = not logs.on_screen() or None  # None shows it on a terminal only
            bar = tqdm(None, f"epoch {epoch}", batches * len(epochs), leave=False, disable=hidden)
            self._bar = stack.enter_context(bar)
            yield

    def add_update(self, update: Update) -> None:
        if self._overlay:
            loss = scalars({"loss_by_epoch": update.loss})
            self._add(self._overlay, loss, self.step - self._first_step)
        self.step += 1
        train = {"loss": update.loss} | update.scalars
        self._add(self._writer, scalars({f"train/{n}": train[n] for n in train}), self.step)
        self._tokens += update.tokens
        self._summed_loss += update.loss * update.tokens
        self._bar.set_postfix_str(f"loss {self._summed_loss / self._tokens:.4f}", refresh=False)
        self._bar.update()

    def end_training(self) -> dict[str, float]:
        """The start of the epoch's row of metrics."""
        return {
            "epoch": self._epoch,
            "steps": self.step,
            "train_loss": self._summed_loss / self._tokens,
            "train_seconds": time.perf_counter() - self._started,
        }

    def add_dev_scores(self, scores: Scores, loss: float) -> dict[str, float]:
        """Plot them and log the assignment's tables; returns the rest of the row."""
        dev = {"loss": loss} | {name: getattr(scores, name) for name in _DEV_SCORES}
        self._add(self._writer, scalars({f"dev/{name}": dev[name] for name in dev}), self._epoch)
        self._text("dev/confusion_matrix", scores.confusion.format_matrix(), self._epoch)
        logger.debug(f"\nEpoch {self._epoch}\n{scores.assignment_summary()}\n")
        return {f"dev_{name}": value for name, value in dev.items()}

    def end_epoch(
        self, row: Mapping[str, float], weights: Mapping[str, np.ndarray], best: bool
    ) -> None:
        """Plot the weights, and print the row."""
        for name, values in weights.items():
            sample = values.ravel()[:: values.size // HISTOGRAM_SAMPLE | 1]
            self._add(self._writer, histogram_pb(name, sample), self._epoch)
        self._bar.close()
        columns = {heading: column for heading, column in _COLUMNS.items() if column[0] in row}
        if self._needs_heading:
            logger.info("\n" + "  ".join(columns))
            self._needs_heading = False
        cells = (f"{row[key] * by:>{len(h)}{kind}}" for h, (key, by, kind) in columns.items())
        logger.info("  ".join(cells) + ("  *" if best and "dev_f1" in row else ""))

    def add_last(self, *summaries: Summary) -> None:
        """What is said of the kept model, once training is over."""
        with _quiet_writer_threads(), self._open(self.directory, ".kept") as writer:
            for summary in summaries:
                self._add(writer, summary, self._epoch)

    @contextmanager
    def _open(self, directory: Path, ending: str = "") -> Iterator[tf.summary.FileWriter]:
        suffix = f".epoch-{self._epoch:05}{ending}"
        with writing(directory), self.graph.as_default():  # it refuses to start in eager mode
            writer = tf.summary.FileWriter(
                directory, max_queue=1000, flush_secs=5, filename_suffix=suffix
            )
        close = writer.close
        try:
            yield writer
        except KeyboardInterrupt:
            close = partial(_close_or_give_up, writer)
            raise
        finally:
            with writing(directory):
                close()

    def _text(self, tag: str, text: str, step: int) -> None:
        """TensorBoard renders text as Markdown; indented as code, a user's labels stay text."""
        self._add(self._writer, text_pb(tag, textwrap.indent(text, "    ")), step)

    def _add(self, writer: tf.summary.FileWriter, summary: Summary, step: int) -> None:
        with writing(self.directory):
            writer.add_summary(summary.SerializeToString(), step)


def _close_or_give_up(writer: tf.summary.FileWriter) -> None:
    """Ctrl-C can strike inside the writer's queue and leave it locked; `close` then never ends."""
    closing = threading.Thread(target=writer.close, daemon=True)
    closing.start()
    closing.join(timeout=1)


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


def scalars(values: Mapping[str, float]) -> Summary:
    return Summary(value=[{"tag": tag, "simple_value": value} for tag, value in values.items()])
