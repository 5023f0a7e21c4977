import csv
import html
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
from markdown import markdown
from scipy import stats

import ner
from ner.config import Config
from ner.runs.folder import RunFolder
from ner.runs.inputs import Inputs
from ner.runs.record import write_record
from ner.studies import plots
from ner.studies.over_seeds import difference_over
from ner.studies.table import Row, Table
from tests.tiny import STEPS, error_line, trained

TEXTS = [
    "=1+1",
    "a|b",
    "<img src=x>",
    r"\input{x} & 5% #_^~",
    "*b* _i_ [l](x) `c`",
    r"$\x$",
    "中文",
]


def table_of(values):
    rows = [Row({"cell": value}, [Path("run")], [{"dev_f1": 0.5}]) for value in values]
    return Table(rows)


def test_users_text_stays_text(tmp_path):
    table = table_of(TEXTS)
    for page in (markdown(table.format("markdown"), extensions=["tables"]), table._repr_html_()):
        cells = re.findall(r"<tr>\s*<td[^>]*>(.*?)\s*</td>", page)
        assert "<" not in "".join(cells) and list(map(html.unescape, cells)) == TEXTS
    assert [row[0] for row in csv.reader(io.StringIO(table.format("csv")))][1:] == [
        "'=1+1",
        *TEXTS[1:],
    ]
    escaped = r"\textbackslash{}input\{x\} \& 5\% \#\_\textasciicircum{}\textasciitilde{}"
    assert escaped in table.format("latex")
    assert [line["settings"]["cell"] for line in table] == TEXTS
    table.plot(tmp_path / "plot.svg")
    assert r"cell=$\x$" in (tmp_path / "plot.svg").read_text(encoding="utf-8")


def test_a_missing_matplotlib_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(plots, "find_spec", lambda name: None)
    with pytest.raises(ner.SettingsError, match=r"needs matplotlib.*\[plot\]"):
        table_of("ab").plot(tmp_path / "plot.png")


def test_the_plot_of_a_run_has_a_curve_for_each_epoch(tmp_path, monkeypatch):
    curves = []
    monkeypatch.setattr(plots, "_legend", lambda axes: curves.extend(axes.lines))
    plots.plot_epoch_curves(trained(4), tmp_path / "loss.png")
    assert [len(curve.get_ydata()) for curve in curves] == [STEPS] * 4
    for curve, row in zip(curves, RunFolder(trained(4)).history(), strict=True):
        assert min(curve.get_ydata()) < row["train_loss"] < max(curve.get_ydata())


@pytest.mark.parametrize("sizes", [(2, 2), (2, 7), (3, 3), (40, 30)])
@pytest.mark.parametrize("lead", [0, 1, 6])
def test_p_values_are_scipys(sizes, lead):
    random = np.random.default_rng([*sizes, lead])
    a, b = random.normal(0, 1, sizes[0]), random.normal(lead, 0.3, sizes[1])
    expected = stats.ttest_ind(a, b, equal_var=False).pvalue
    assert difference_over([*a], [*b]).p_value == pytest.approx(expected, rel=1e-3)

    folds, b = len(a), random.normal(lead, 1, (len(a), 2))
    t = stats.ttest_rel(a, b.mean(axis=1)).statistic / np.sqrt(1 + folds / (folds - 1))
    found = difference_over([*a], [*b.ravel()], folds).p_value
    assert found == pytest.approx(2 * stats.t.sf(abs(t), folds - 1), rel=1e-3)


@pytest.mark.parametrize("sides", [([0.1], [0.2, 0.3]), ([0.1] * 3, [0.7] * 3)])
def test_scores_that_show_no_variation_are_not_tested(sides):
    assert difference_over(*sides).p_value is None


@pytest.fixture
def make(tmp_path):
    """Writes what `compare` reads of a finished run."""

    def run(name, f1, data="aaaa", vectors=(), test=None, **settings):
        folder = RunFolder(tmp_path / name)
        folder.model.mkdir(parents=True)
        inputs = Inputs(["train.conll"], vectors=vectors).record(folder.path)
        checksums = {"train": data, "dev": data}
        write_record(folder.record_file, Config.create(**settings), inputs, checksums)
        row = {"steps": 1, "train_loss": 1, "train_seconds": 1, "dev_precision": 0, "dev_recall": 0}
        folder.tidy([row | {"epoch": 1, "dev_f1": f1}, row | {"epoch": 2, "dev_f1": 0.01}])
        guess = "B-PER" if f1 > 0.5 else "O"
        folder.dev_predictions.write_text(f"Ada\tB-PER\t{guess}\n\n" * 20)
        if test:
            folder.test_scores.write_text(json.dumps({"precision": 0, "recall": 0, "f1": test}))
        folder.report.touch()
        return folder.path

    return run


def test_groups_are_named_by_what_was_chosen_and_tested_over_seeds(cli, make, tmp_path):
    scores = {"window": [0.80, 0.81, 0.82], "bilstm-crf": [0.90, 0.91, 0.95]}
    for preset, values in scores.items():
        for seed, f1 in enumerate(values):
            make(f"{preset}/{seed}", f1, preset=preset, seed=seed, epochs=2, test=1 - f1)
    folders = [tmp_path / preset for preset in scores]
    first, second = map(json.loads, cli("compare", *folders, "--json").out.splitlines())
    assert (first["settings"], second["settings"]) == tuple({"preset": name} for name in scores)
    assert (first["dev_f1"], first["dev_f1_deviation"]) == pytest.approx((0.81, 0.01))
    expected = stats.ttest_ind(*scores.values(), equal_var=False).pvalue
    assert second["p_value"] == pytest.approx(expected, rel=1e-3)
    assert "second is significantly better" in cli("compare", *folders).out
    assert "first is significantly better" in cli("compare", *folders, "--test").out

    make("more", 0.7, preset="window", epochs=2, dropout=0.1, vectors=["glove.txt"])
    assert [*ner.compare(tmp_path).rows[0].settings] == ["preset", "dropout", "vectors"]
    assert "has no test scores" in error_line(cli("compare", tmp_path, "--test"))
    assert "--force" in error_line(
        cli("compare", tmp_path, "--plot", tmp_path / "more/report.html")
    )


def test_two_seeds_are_never_two_methods(cli, make):
    a, b, other = make("a", 0.1), make("b", 0.9, seed=1), make("c", 0.9, layers=2)
    for pair in ((a, b), (a / "rnn_predictions.conll", b / "rnn_predictions.conll")):
        assert "better" not in cli("compare", *pair).out
        assert json.loads(cli("compare", *pair, "--json").out)["same_settings"]
    assert "significantly better" in cli("compare", a, other).out
    [row] = ner.compare(a, b, a)
    assert (row["runs"], row["dev_f1"]) == (2, 0.5)


def test_copies_unfinished_runs_and_other_data_are_named(cli, make, tmp_path):
    for seed in (0, 1):
        make(f"a{seed}", 0.1 + seed / 100, seed=seed)
        make(f"b{seed}", 0.9 + seed / 100, seed=seed, data="bbbb")
    make("copy", 0.1)
    RunFolder(make("open", 0.1, seed=2)).report.unlink()
    result = cli("compare", tmp_path)
    assert all(part in result.err for part in ("copy repeats", "unfinished", "the same data"))
    assert [line.split()[-1] for line in result.out.splitlines()[2:]] == ["2", "2"]
    assert "holds no run" in error_line(cli("compare", tmp_path / "absent"))


def test_vectors_of_one_name_are_one_method_only_if_they_are_alike(make, tmp_path):
    runs = []
    for seed, (place, numbers) in enumerate({"a": "1", "copy": "1", "other": "2.5"}.items()):
        (tmp_path / place).mkdir()
        (path := tmp_path / place / "vectors.txt").write_text(f"word {numbers}")
        runs.append(make(f"run-{place}", 0.5, seed=seed, vectors=[path]))
    assert [len(ner.compare(runs[0], run)) for run in runs[1:]] == [1, 2]
