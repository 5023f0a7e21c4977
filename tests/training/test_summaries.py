import html
import threading

import numpy as np
import pytest
from tensorboard.plugin_util import markdown_to_safe_html

import ner
from ner.config import Config
from ner.corpus.reading import read
from ner.evaluation.scores import score
from ner.model.backend import tf
from ner.runs.folder import RunFolder
from ner.training.summaries import Summaries
from scripts.kill_and_resume import events
from tests.tiny import STEPS, trained

EPOCHS = [1, 2, 3, 4]


@pytest.fixture(scope="module")
def board():
    return events(trained(4) / "tb")


def test_the_graph_is_written_once_and_has_no_loose_ends(board):
    [(_, graph)] = board["graph"]
    nodes = tf.GraphDef.FromString(graph).node
    names = {node.name for node in nodes}
    assert {"model/features/embeddings", "training/labels"} < names
    assert {edge.lstrip("^").split(":")[0] for node in nodes for edge in node.input} < names


@pytest.mark.parametrize("tag", ["train/loss", "train/gradient_norm", "train/learning_rate"])
def test_each_update_has_one_point_on_one_curve(board, tag):
    steps, values = zip(*board[tag], strict=True)
    assert list(steps) == list(range(1, 4 * STEPS + 1))
    assert min(values) > 0


@pytest.mark.parametrize("name", ["loss", "precision", "recall", "f1", "accuracy"])
def test_dev_curves_are_the_metrics(board, name):
    history = RunFolder(trained(4)).history()
    assert board[f"dev/{name}"] == [(r["epoch"], np.float32(r[f"dev_{name}"])) for r in history]


def test_each_weight_has_a_histogram_for_each_epoch(board):
    for name, weights in ner.load(trained(4)).weights().items():
        assert [step for step, _ in board[name]] == EPOCHS
        assert tf.make_ndarray(board[name][0][1])[:, 2].sum() == weights.size


def test_settings_and_confusion_matrices_are_text(board):
    [(_, settings)] = board["settings"]
    assert [b"hidden_size", b"8"] in map(bytes.split, settings.string_val[0].splitlines())
    log = (trained(4) / "log").read_text().split()
    assert [step for step, _ in board["dev/confusion_matrix"]] == EPOCHS
    for _, matrix in board["dev/confusion_matrix"]:
        assert " ".join(matrix.string_val[0].decode().split()) in " ".join(log)


def test_epoch_curves_cut_the_loss_curve_into_runs(board):
    curves = [events(trained(4) / "tb" / f"epoch {n}")["loss_by_epoch"] for n in EPOCHS]
    assert all([step for step, _ in curve] == list(range(STEPS)) for curve in curves)
    assert [loss for curve in curves for _, loss in curve] == [v for _, v in board["train/loss"]]


def test_a_label_with_markup_stays_text(tmp_path):
    labels = ["<img/src=x>", "**bold**", "[link](page)", "</code></pre>", "```"]
    corpus = read([(["word"], [f"B-{label}"]) for label in labels])
    summaries = Summaries(tmp_path, Config(), tf.Graph(), [])
    with summaries.of(range(1, 2), 1):
        summaries.add_dev_scores(score(corpus, corpus), 0.0)
    [(_, matrix)] = events(tmp_path)["dev/confusion_matrix"]
    page = markdown_to_safe_html(matrix.string_val[0])
    inside = page.removeprefix("<pre><code>").removesuffix("</code></pre>")
    assert "<" not in inside
    assert all(label in html.unescape(inside) for label in labels)
    assert all(path.is_file() for path in tmp_path.iterdir())  # no epoch curves unless asked for


def test_ctrl_c_ends_even_if_it_leaves_the_writers_queue_locked(tmp_path):
    summaries = Summaries(tmp_path, Config(), tf.Graph(), [])
    with pytest.raises(KeyboardInterrupt), summaries.of(range(1, 2), 1):
        lock = summaries._writer.event_writer._event_queue._mutex
        lock.acquire()
        rescue = threading.Timer(30, lock.release)  # so that a failure is no hang
        rescue.start()
        raise KeyboardInterrupt
    rescue.cancel()
    assert lock.locked()
    lock.release()
