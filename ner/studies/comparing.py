"""A table of any runs, grouped by the settings that differ. Seeds and folds never do."""

import filecmp
import itertools
import json
import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ner.config import Config
from ner.corpus.text import FilePath
from ner.errors import ModelError
from ner.portable import relative_name
from ner.presets import WITH_FROZEN_VECTORS
from ner.runs.figures import read_figures, read_method
from ner.runs.folder import RunFolder
from ner.runs.inputs import find_from
from ner.runs.record import other_sources
from ner.studies.table import Row, Table

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Run:
    folder: RunFolder
    method: dict[str, Any]
    repetition: tuple[int, int]  # fold and seed
    chosen: list[str]  # the settings that someone set, where others follow from the preset
    idle: frozenset[str]
    data_names: str
    sources: dict[str, list[Path]]  # such as vectors

    @classmethod
    def read(cls, folder: RunFolder) -> _Run:
        (config, record), method = folder.record(), read_method(folder)
        varied, asked = (record["study"].get(part, {}) for part in ("varied", "asked"))
        usual = asdict(Config.create(config.preset))
        if "vectors" in method and config.embed_size and not config.tune_vectors:
            usual |= WITH_FROZEN_VECTORS
        unusual = [name for name in method if name not in usual or method[name] != usual[name]]
        chosen = [*varied, *([] if varied else ["preset"]), *unusual]
        idle = frozenset(name for name, value in varied.items() if value is None)
        files = [*record["inputs"].get("train", ()), record["inputs"].get("dev")]
        names = " ".join(Path(str(file)).name for file in files if file) or "sample"
        sources = {
            kind: [Path(find_from(folder.path, name)) for name in paths]
            for kind, paths in other_sources(record["inputs"]).items()
        }
        repetition = asked.get("fold") or 0, config.seed
        return cls(folder, method, repetition, chosen, idle, names, sources)

    def kind(self, test: bool = False) -> dict[str, Any]:
        """Its method, with the data as one checksum. A test set matters only to test scores."""
        splits = ("train", "dev", "test") if test else ("train", "dev")
        return self.method | {"data": "".join(self.method["data"].get(s, "")[:4] for s in splits)}


def find_runs(path: Path) -> list[RunFolder]:
    """The run that `path` is, or those anywhere below it."""
    if (itself := RunFolder(path)).record_file.is_file():
        return [itself]
    folders = (RunFolder(file.parent) for file in sorted(path.rglob(itself.record_file.name)))
    return [folder for folder in folders if folder.model.is_dir()]


def are_one_method(a: RunFolder, b: RunFolder) -> bool:
    """Whether two run folders differ in nothing but seed or fold."""
    first, second = _namesakes_told_apart([_Run.read(a), _Run.read(b)])
    return first.kind() == second.kind()


def compare(*folders: FilePath, test: bool = False) -> Table:
    """The mean scores of runs, with a row for each group that differs in its settings.

    Args:
        folders: run folders, or folders with runs anywhere below them, such as a sweep's.
        test: let the plot, and the test between two rows, be about the test scores.

    Raises:
        ModelError: if a folder holds no run, or no run has finished with scores.
    """
    figure = "test_f1" if test else "dev_f1"
    runs = _scored([run for folder in folders for run in _runs_in(Path(folder))])
    runs = _namesakes_told_apart(runs)
    if not any("dev_f1" in read_figures(run.folder) for run in runs):
        figure, test = "test_f1", True
    if test and (lacking := [run for run in runs if not run.folder.test_scores.exists()]):
        raise ModelError(f"{lacking[0].folder.path} has no test scores; train with --data-test")

    groups: dict[str, dict[tuple[int, int], _Run]] = {}
    for run in runs:
        group = groups.setdefault(json.dumps(run.kind(test), sort_keys=True), {})
        first = group.setdefault(run.repetition, run)
        if first.folder.path.resolve() != run.folder.path.resolve():
            logger.warning(f"warning: {run.folder.path} repeats {first.folder.path}; left out")
    members = [[group[key] for key in sorted(group)] for group in groups.values()]
    names = _differing([group[0] for group in members], runs, test)
    rows = [_row(group, names, test) for group in members]

    folds = max(run.method["folds"] for run in runs)
    split = "test" if test else "train" if folds else "dev"
    comparable = len({(run.method["data"].get(split), run.method["folds"]) for run in runs}) == 1
    if not comparable:
        logger.warning("warning: these runs were not all scored on the same data")
    complete = all(_has_each_fold_alike(group, folds) for group in members)
    return Table(rows, figure, folds, comparable and complete)


def _runs_in(path: Path) -> list[_Run]:
    """Those of a sweep come in the order of its table."""
    if not (folders := find_runs(path)):
        raise ModelError(f"{path} holds no run; give folders that `train` or `sweep` made")
    places = {folder: folder.record()[1]["study"].get("row", 0) for folder in folders}
    return list(map(_Run.read, sorted(folders, key=places.__getitem__)))


def _scored(runs: list[_Run]) -> list[_Run]:
    left_out = [run.folder.path for run in runs if not run.folder.is_finished()]
    if len(left_out) == len(runs):
        raise ModelError("no run there has finished with scores; that takes dev or test data")
    if left_out:
        count = f"{len(left_out)} run(s) that are unfinished or have no scores"
        logger.warning(f"warning: left out {count}, such as {left_out[0]}")
    return [run for run in runs if run.folder.is_finished()]


def _namesakes_told_apart(runs: list[_Run]) -> list[_Run]:
    """A source goes by its name, wherever it lies, unless another of that name differs from it."""
    found = {path for run in runs for paths in run.sources.values() for path in paths}
    pairs = itertools.combinations(filter(Path.exists, found), 2)
    shared = {a.name for a, b in pairs if a.name == b.name and not filecmp.cmp(a, b)}

    def names(paths: list[Path]) -> list[str]:
        return [relative_name(p, Path.cwd()) if p.name in shared else p.name for p in paths]

    return [
        replace(run, method=run.method | {kind: names(each) for kind, each in run.sources.items()})
        for run in runs
    ]


def _differing(firsts: Sequence[_Run], runs: Sequence[_Run], test: bool) -> list[str]:
    """The columns: of the settings that differ, the chosen ones, if they tell all groups apart."""
    kinds = [run.kind(test) for run in firsts]

    def distinct(names: Sequence[str]) -> int:
        return len({repr([kind.get(name) for name in names]) for kind in kinds})

    chosen = dict.fromkeys(name for run in runs for name in run.chosen)
    names = [name for name in chosen if distinct([name]) > 1]
    if distinct(names) < len(kinds):
        names += [name for name in kinds[0] if name not in names and distinct([name]) > 1]
    return names or ["preset"]


def _row(group: Sequence[_Run], names: Sequence[str], test: bool) -> Row:
    kind = group[0].kind(test)
    kind["data"] = f"{group[0].data_names} ({kind['data']})"
    idle = frozenset.intersection(*(run.idle for run in group))
    settings = {name: kind.get(name, []) for name in names}
    return Row.of(settings, [run.folder for run in group], idle=idle)


def _has_each_fold_alike(group: Sequence[_Run], folds: int) -> bool:
    numbers = [run.repetition[0] for run in group]
    return not folds or len({numbers.count(fold) for fold in range(folds)}) == 1
