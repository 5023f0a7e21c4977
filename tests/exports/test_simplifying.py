"""The rewrites of a converted graph, on the cases that they must leave alone too."""

import numpy as np
import pytest

from ner.exports.converting import to_onnx
from ner.model.backend import new_graph, tf, while_loop

X = np.arange(1, 8, dtype=np.float32)


def converted(build):
    import onnxruntime

    with new_graph():
        x = tf.placeholder(tf.float32, [None], "x")
        with tf.name_scope("graph"):
            y = tf.identity(build(x))
    model = to_onnx({"y": y})
    [found] = onnxruntime.InferenceSession(model.SerializeToString()).run(["y"], {"x": X})
    return found, model.graph


@pytest.mark.parametrize(
    ("start", "stride", "with_last", "counted"),
    [(0, 1, False, True), (1, 1, False, False), (0, 2, False, False), (0, 1, True, False)],
)
def test_only_a_plain_count_is_left_to_the_runtime(start, stride, with_last, counted):
    def build(x):
        def body(t, total):
            return t + stride, total + tf.gather(x, t) * tf.cast(t, tf.float32)

        n = tf.size(x)
        last, total = while_loop(lambda t, _: t < n, body, (start, 0.0))
        return total + tf.cast(last, tf.float32) if with_last else total

    found, graph = converted(build)
    assert found == (X * np.arange(7))[start::stride].sum() + 7 * with_last
    assert [bool(node.input[0]) for node in graph.node if node.op_type == "Loop"] == [counted]


@pytest.mark.parametrize("part", [np.s_[:, None], np.s_[1:], np.s_[:-1], np.s_[::2]])
def test_only_a_slice_that_takes_all_is_dropped(part):
    found, graph = converted(lambda x: x[part])
    np.testing.assert_array_equal(found, X[part])
    assert any(node.op_type == "Slice" for node in graph.node) == (found.size < X.size)
