"""A study's result: a row for each combination of settings, with means over its runs."""

import csv
import io
import json
import re
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tabulate import tabulate

from ner.config import look_up
from ner.corpus.text import FilePath
from ner.runs.figures import as_text, read_figures
from ner.runs.folder import RunFolder
from ner.studies.over_seeds import Difference, difference_over

HEADINGS = {
    "dev_f1": "dev F1",
    "test_f1": "test F1",
    "last_f1": "last F1",
    "last_loss": "last loss",
}


@dataclass(frozen=True)
class Row:
    """One combination of settings, and its finished runs."""

    settings: dict[str, Any]
    runs: Sequence[Path]
    figures: Sequence[dict[str, float]]  # of each run
    idle: frozenset[str] = frozenset()  # the settings that have no effect here
    failed: int = 0

    @classmethod
    def of(cls, settings: dict[str, Any], folders: Sequence[RunFolder], **more: Any) -> Row:
        runs = [folder for folder in folders if folder.is_finished()]
        paths, figures = [run.path for run in runs], list(map(read_figures, runs))
        return cls(settings, paths, figures, failed=len(folders) - len(runs), **more)

    def values(self, figure: str) -> list[float]:
        """One for each run; none, unless all runs have that figure."""
        values = [figures[figure] for figures in self.figures if figure in figures]
        return values if len(values) == len(self.runs) else []

    def mean(self, figure: str) -> float | None:
        return statistics.fmean(values) if (values := self.values(figure)) else None

    def deviation(self, figure: str) -> float | None:
        """That of a sample, so one run has none."""
        return statistics.stdev(values) if len(values := self.values(figure)) > 1 else None

    def spread(self, figure: str) -> str:
        """Mean ± deviation; scores in percent."""
        factor, digits = (100, 2) if figure.endswith("f1") else (1, 3)
        numbers = self.mean(figure), self.deviation(figure)
        return " ± ".join(f"{factor * each:.{digits}f}" for each in numbers if each is not None)

    def labels(self) -> dict[str, str]:
        return {n: "" if n in self.idle else as_text(v) for n, v in self.settings.items()}


@dataclass(frozen=True, repr=False)
class Table:
    """What `sweep` and `compare` return. Iterating gives a dict for each row, as `--json` prints.

    Attributes:
        rows: each has the `settings` that differ, its `runs`, and their `values("dev_f1")`.
        figure: the score that the plot and the test are about.
        folds: of a cross-validation; a row's runs are then in the order of their folds.
        comparable: whether all rows were scored on the same data, and on all its folds.
        problems: why runs failed, by their names.
    """

    rows: Sequence[Row]
    figure: str = "dev_f1"
    folds: int = 0
    comparable: bool = True
    problems: dict[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        difference = self.difference()
        for row in self.rows:
            line: dict[str, Any] = {"settings": row.settings}
            for figure in dict.fromkeys(["dev_f1", *self.figures()]):
                line |= {figure: row.mean(figure), f"{figure}_deviation": row.deviation(figure)}
            line |= {"runs": len(row.runs), "failed": row.failed}
            line |= {"train_seconds": row.mean("train_seconds"), "folders": [*map(str, row.runs)]}
            if difference and row is self.distinct()[1]:
                line |= {"difference": difference.lead, "p_value": difference.p_value}
            yield line

    def __repr__(self) -> str:
        return self.format()

    def _repr_html_(self) -> str:
        headings, *rows = self.cells()
        return str(tabulate(rows, headings, "html", disable_numparse=True))

    def figures(self) -> list[str]:
        return [name for name in ("dev_f1", "test_f1") if any(r.values(name) for r in self.rows)]

    def distinct(self) -> list[Row]:
        """Combinations that differ only in settings without effect are one."""
        firsts: dict[str, Row] = {}
        for row in self.rows:
            firsts.setdefault(repr(row.labels()), row)
        return list(firsts.values())

    def difference(self) -> Difference | None:
        """Of a table with two rows: the second's lead, and whether it is more than luck."""
        rows = self.distinct()
        if len(rows) != 2 or not self.comparable or (self.folds and any(r.failed for r in rows)):
            return None
        first, second = (row.values(self.figure) for row in rows)
        return difference_over(first, second, self.folds)

    def cells(self) -> list[list[str]]:
        """The headings, then the rows."""
        figures = self.figures()
        lines = [[*self.rows[0].settings, *map(HEADINGS.__getitem__, figures), "runs"]]
        for row in self.distinct():
            runs = f"{len(row.runs)}" + f" ({row.failed} failed)" * bool(row.failed)
            lines.append([*row.labels().values(), *map(row.spread, figures), runs])
        return lines

    def format(self, kind: str = "text") -> str:
        """As `text`, `markdown`, `latex`, `csv` or `json` lines."""
        return look_up("format", kind, FORMATS)(self)

    def plot(self, path: FilePath) -> None:
        """Draw the scores into a picture file. Needs the extra `plot`."""
        from ner.studies.plots import plot_table

        plot_table(self.distinct(), self.figure, HEADINGS[self.figure], Path(path))


def markdown(lines: Sequence[Sequence[str]]) -> str:
    """Headings and rows. An underscore within a word is no markup."""
    markup = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")

    def escaped(cell: str) -> str:  # by number, since dialects differ on what a backslash escapes
        return markup.sub(lambda found: f"&#{ord(found[0])};", cell)

    return _laid_out([[*map(escaped, line)] for line in lines], "github")


def _laid_out(lines: Sequence[Sequence[str]], style: str) -> str:
    headings, *rows = ([_one_line(cell) for cell in line] for line in lines)
    return tabulate(rows, headings, style, disable_numparse=True)


def _one_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _text(table: Table) -> str:
    text = _laid_out(table.cells(), "simple")
    if difference := table.difference():
        text += "\n\n" + difference.summary(HEADINGS[table.figure])
    return text


_LATEX = {letter: f"\\{letter}" for letter in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after the end of a row, these two would be read as its options
    "*": "{*}",
    "±": r"$\pm$",
}


def _latex(table: Table) -> str:
    escapes = str.maketrans(_LATEX)
    lines = [[cell.translate(escapes) for cell in line] for line in table.cells()]
    return _laid_out(lines, "latex_raw")


def _csv(table: Table) -> str:
    """Scores are fractions. Text that a spreadsheet would take for a formula gets an apostrophe."""
    file, figures = io.StringIO(), table.figures()
    writer = csv.writer(file, lineterminator="\n")
    headings = [name + ending for name in figures for ending in ("", "_deviation")]
    writer.writerow([*table.rows[0].settings, *headings, "runs", "failed"])
    for row in table.distinct():
        labels = [re.sub(r"^(?=\s*[=+\-@])", "'", _one_line(t)) for t in row.labels().values()]
        numbers = [each for name in figures for each in (row.mean(name), row.deviation(name))]
        writer.writerow([*labels, *numbers, len(row.runs), row.failed])
    return file.getvalue().removesuffix("\n")


FORMATS: dict[str, Callable[[Table], str]] = {
    "text": _text,
    "markdown": lambda table: markdown(table.cells()),
    "latex": _latex,
    "csv": _csv,
    "json": lambda table: "\n".join(map(json.dumps, table)),
}
