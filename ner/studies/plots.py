"""Pictures of a study's scores and of a run's loss. They need matplotlib, from the extra `plot`."""

import math
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

from ner.corpus.text import FilePath
from ner.errors import ModelError, SettingsError
from ner.files import replacing
from ner.runs.folder import RunFolder


class Scored(Protocol):
    """A table's row."""

    @property
    def settings(self) -> dict[str, Any]: ...
    def labels(self) -> dict[str, str]: ...
    def values(self, figure: str) -> list[float]: ...
    def mean(self, figure: str) -> float | None: ...
    def deviation(self, figure: str) -> float | None: ...


def plot_table(rows: Sequence[Scored], figure: str, heading: str, path: Path) -> None:
    """Curves along the share of the data or another varied number; else a line for each row."""
    rows = [row for row in rows if row.values(figure)]
    numbers = [
        name
        for name in (rows[0].settings if rows else ())
        if all(type(row.settings[name]) in (int, float) and row.labels()[name] for row in rows)
    ]
    along = "share" if "share" in numbers else next(reversed(numbers), None)
    with _picture(path, height=4.2 if along else min(60, 1.2 + 0.35 * len(rows))) as axes:
        caption = f"{heading} (%), mean ± deviation"
        if along:
            _curves(axes, rows, figure, along)
            axes.set(xlabel=along, ylabel=caption)
        else:
            _lines(axes, rows, figure)
            axes.set(xlabel=caption)


def plot_epoch_curves(run: FilePath, path: FilePath) -> None:
    """Draw a run's training loss by minibatch, a curve for each epoch, into a picture file."""
    folder = RunFolder.existing(run)
    losses = {
        event.step: value.simple_value
        for file in sorted(folder.events.glob("events.*"))
        for event in _events(file)
        for value in event.summary.value
        if value.tag == "train/loss"
    }
    history = folder.history()
    if not history or len(losses) < history[-1]["steps"]:
        raise ModelError(f"{folder.events} lacks the run's losses; copy the folder again")
    with _picture(Path(path), height=4.2) as axes:
        from matplotlib import colormaps

        epoch = step = 0
        for row in history:  # which may stand for several epochs
            first = epoch + 1
            curve = [losses[each] for each in range(step + 1, int(row["steps"]) + 1)]
            epoch, step = int(row["epoch"]), int(row["steps"])
            label = f"epoch {epoch}" if first == epoch else f"epochs {first}–{epoch}"
            colour = colormaps["viridis"](0.9 * epoch / history[-1]["epoch"])
            axes.plot(range(1, len(curve) + 1), curve, color=colour, label=label)
        axes.set(xlabel="minibatch", ylabel="training loss", ylim=(0, None))
        axes.xaxis.get_major_locator().set_params(integer=True)
        _legend(axes)


def _events(path: Path) -> Iterator[Any]:
    """Each record is a length, a checksum, an event and a checksum.

    TensorBoard's own reader would load TensorFlow, with its seconds and its greetings.
    """
    from tensorboard.compat.proto.event_pb2 import Event

    with path.open("rb") as file:
        while size := int.from_bytes(file.read(12)[:8], "little"):
            if len(record := file.read(size + 4)) == size + 4:  # else a crash cut it short
                yield Event.FromString(record[:size])


def _curves(axes: Any, rows: Sequence[Scored], figure: str, along: str) -> None:
    curves = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.settings[along]):
        curves[_name(row, leaving=along)].append(row)
    for name, points in curves.items():
        places = [row.settings[along] for row in points]
        means, deviations = zip(*(_percent(row, figure) for row in points), strict=True)
        axes.errorbar(places, means, deviations, marker="o", capsize=3, label=name)
    places = sorted({row.settings[along] for row in rows})
    if 0 < 10 * places[0] <= places[-1]:
        axes.set_xscale("log")
        axes.minorticks_off()
    axes.set_xticks(places, [f"{place:g}" for place in places])
    if len(curves) > 1:
        _legend(axes)


def _lines(axes: Any, rows: Sequence[Scored], figure: str) -> None:
    for place, row in enumerate(rows):
        runs = [100 * value for value in row.values(figure)]
        axes.plot(runs, [place] * len(runs), ".", color="0.6")
        mean, deviation = _percent(row, figure)
        axes.errorbar(mean, place, xerr=deviation, marker="o", capsize=3, color="C0")
    axes.set_yticks(range(len(rows)), [_name(row) for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)


def _percent(row: Scored, figure: str) -> tuple[float, float]:
    return 100 * (row.mean(figure) or 0), 100 * (row.deviation(figure) or 0)


def _name(row: Scored, leaving: str = "") -> str:
    labels = row.labels().items()
    return ", ".join(f"{name}={text[-40:]}" for name, text in labels if text and name != leaving)


def _legend(axes: Any) -> None:
    columns = math.ceil(len(axes.get_legend_handles_labels()[1]) / 20)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, ncols=columns)


@contextmanager
def _picture(path: Path, height: float) -> Iterator[Any]:
    """Axes to draw on, which are then saved. No window opens, and no global setting changes."""
    if not find_spec("matplotlib"):
        raise SettingsError("drawing needs matplotlib; install it with: pip install '.[plot]'")
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    picture, kind = Figure((6, height)), path.suffix[1:].lower()
    if kind not in picture.canvas.get_supported_filetypes():
        raise SettingsError(f"cannot draw into {path}; let its name end in .png, .svg or .pdf")
    with rc_context({"text.parse_math": False}), warnings.catch_warnings():  # $ is no formula
        warnings.filterwarnings("ignore", "Glyph .* missing")
        axes = picture.subplots()
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="0.92")
        yield axes
        with replacing(path) as scratch:
            picture.savefig(scratch, format=kind, dpi=130, bbox_inches="tight")
