from functools import partial
from typing import ClassVar

import numpy as np
import pytest

from ner.model.backend import new_graph, tf
from ner.model.cells import CELLS, Cell
from ner.model.lookups import look_up
from ner.model.recurrence import dynamic_rnn, in_two_lanes, static_rnn
from ner.model.session import new_session

B, T, D, H = 3, 5, 4, 6
LENGTHS = np.array([5, 1, 3], np.int32)


class LeakyCell(Cell):
    """A new cell, as in the architecture guide: it has no hand-written gradient."""

    gates: ClassVar = {"c": "h"}

    def step(self, x, h, W):
        new_h = 0.5 * h + 0.5 * tf.tanh(x["c"] + h @ W["c"])
        return new_h, new_h, {}


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def rnn(gate, h, c):
    return sigmoid(gate("h", h)), c


def gru(gate, h, c):
    z, r = sigmoid(gate("z", h)), sigmoid(gate("r", h))
    return z * h + (1 - z) * np.tanh(gate("c", r * h)), c


def lstm(gate, h, c):
    c = sigmoid(gate("f", h)) * c + sigmoid(gate("i", h)) * np.tanh(gate("g", h))
    return sigmoid(gate("o", h)) * np.tanh(c), c


def leaky(gate, h, c):
    return (h + np.tanh(gate("c", h))) / 2, c


def in_numpy(formula, inputs, weights):
    h = c = np.zeros(H)
    for x in inputs:

        def gate(g, state, x=x):
            return x @ weights[f"U_{g}"] + state @ weights[f"W_{g}"] + weights[f"b_{g}"]

        h, c = formula(gate, h, c)
        yield h


@pytest.mark.parametrize(("backward", "looked_up"), [(False, False), (True, False), (True, True)])
@pytest.mark.parametrize("formula", [rnn, gru, lstm, leaky])
def test_both_paths_follow_the_formula_and_agree_on_gradients(formula, backward, looked_up):
    random = np.random.default_rng(0)
    words, rows = random.normal(size=(7, D)).astype("f4"), random.integers(7, size=(B, T))
    inputs = words[rows]
    upstream = (
        random.normal(size=(B, T, H)).astype("f4") * (np.arange(T) < LENGTHS[:, None])[..., None]
    )
    with new_graph() as graph:
        cell, table = CELLS.get(formula.__name__, LeakyCell)(D, H), tf.constant(words)
        x = (look_up if looked_up else tf.gather)(table, rows)
        outputs = [
            static_rnn(cell, x, LENGTHS, backward, steps=T),
            dynamic_rnn(cell, x, LENGTHS, backward, training=True),
            in_two_lanes(partial(dynamic_rnn, training=True), cell, x, LENGTHS, backward),
            dynamic_rnn(cell, x, LENGTHS, backward, training=False),
        ]
        variables = tf.trainable_variables()
        gradients = [
            [*map(tf.convert_to_tensor, tf.gradients(y, [table, *variables], upstream))]
            for y in outputs[:3]
        ]
        weights = {v.op.name[len("cell/") :]: random.normal(size=v.shape) for v in variables}
        assign = [
            v.assign(w.astype("f4")) for v, w in zip(variables, weights.values(), strict=True)
        ]
    with new_session(graph) as session:
        session.run(assign)
        outputs, (by_autodiff, *tuned) = session.run([outputs, gradients])

    way = -1 if backward else 1
    for b, length in enumerate(LENGTHS):
        expected = np.array([*in_numpy(formula, inputs[b, :length][::way], weights)])[::way]
        for found in outputs:
            assert found[b, :length] == pytest.approx(expected, abs=1e-5)
    for expected, *found in zip(by_autodiff, *tuned, strict=True):
        assert np.abs(expected).max() > 0
        np.testing.assert_allclose(found, [expected] * 2, atol=1e-4)
