import numpy as np
import pytest

from ner.model.backend import new_graph, tf
from ner.model.cells import CELLS, Cell, GRUCell, RNNCell, static_rnn
from ner.model.tuned.gradients import gradient_by_hand
from ner.model.tuned.lookups import Vectors, side_by_side, window
from ner.model.tuned.loops import dynamic_rnn
from ner.model.tuned.session import new_session

B, T, D, H = 3, 5, 4, 6
LENGTHS = np.array([5, 1, 3], np.int32)


class LeakyCell(Cell):
    """A new cell, as in the architecture guide: it has no hand-written gradient."""

    gates = ("c",)

    def step(self, x, h, W):
        new_h = 0.5 * h + 0.5 * tf.tanh(x["c"] + h @ W["c"])
        return new_h, new_h, {}


def tanh_step(self, x, h, W):
    new_h = tf.tanh(x["h"] + h @ W["h"])
    return new_h, new_h, {"h": new_h}


class TanhCell(RNNCell):
    """It inherits a hand-written gradient that no longer fits."""

    step = tanh_step


class WholeCell(RNNCell):
    """The same formula as the assignment has students write it."""

    def __call__(self, inputs, state, scope):
        with tf.variable_scope(scope, reuse=tf.AUTO_REUSE):
            U, W = (tf.get_variable(name, [n, H]) for name, n in (("U_h", D), ("W_h", H)))
            new_state = tf.tanh(inputs @ U + state @ W + tf.get_variable("b_h", [H]))
        return new_state, new_state


class SquashingCell(RNNCell):
    """Its projection is no product."""

    def project(self, inputs):
        return super().project(tf.tanh(inputs))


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


def tanh(gate, h, c):
    return np.tanh(gate("h", h)), c


FORMULAS = [(kind, globals()[name]) for name, kind in CELLS.items() if name in globals()]
FORMULAS += [(LeakyCell, leaky), (TanhCell, tanh), (WholeCell, tanh)]


def test_a_hand_written_gradient_serves_only_the_formula_that_it_was_written_for(monkeypatch):
    class Clipped(GRUCell):
        def step(self, x, h, W):
            return super().step({g: tf.clip_by_value(x[g], -3, 3) for g in x}, h, W)

    class Forgetful(GRUCell):
        def step(self, x, h, W):
            return *super().step(x, h, W)[:2], {}

    class Renamed(GRUCell):
        pass

    assert all(gradient_by_hand(kind(D, H)) for kind in (*CELLS.values(), Renamed))
    assert not any(gradient_by_hand(kind(D, H)) for kind in (TanhCell, Clipped, Forgetful))
    monkeypatch.setattr(RNNCell, "step", tanh_step)
    assert not gradient_by_hand(RNNCell(D, H))


def test_the_gradient_by_hand_does_without_the_classic_loop(monkeypatch):
    monkeypatch.setattr("ner.model.tuned.loops.classic_loop", lambda: None)
    test_both_paths_follow_the_formula_and_agree_on_gradients(RNNCell, rnn, False, "t")


def test_a_window_and_a_cells_own_projection_follow_the_textbook():
    random = np.random.default_rng(0)
    with new_graph() as graph:
        table = tf.constant(random.normal(size=(7, D)), tf.float32)
        x, found = window(table, tf.constant(random.integers(7, size=(B, T, 3)))), []
        for kind in (RNNCell, SquashingCell):
            cell = kind(3 * D, H)
            outputs = [static_rnn(cell, x.tensor, LENGTHS, False, steps=T)]
            # On one core, each of two directions gets no whole lane.
            for training, lanes in ((True, 0), (True, 2), (False, 1)):
                outputs.append(dynamic_rnn(cell, x, LENGTHS, False, training, lanes))
            found.append([(y, tf.convert_to_tensor(*tf.gradients(y, table))) for y in outputs])
        initialize = tf.global_variables_initializer()
    with new_session(graph) as session:
        session.run(initialize)
        for (expected, its_gradient), *others in session.run(found):
            for output, gradient in others:
                np.testing.assert_allclose(output, expected, atol=1e-5)
                np.testing.assert_allclose(gradient, its_gradient, atol=1e-5)


def in_numpy(formula, inputs, weights):
    h = c = np.zeros(H)
    for x in inputs:

        def gate(g, state, x=x):
            return x @ weights[f"U_{g}"] + state @ weights[f"W_{g}"] + weights[f"b_{g}"]

        h, c = formula(gate, h, c)
        yield h


@pytest.mark.parametrize(("backward", "parts"), [(False, "t"), (True, "w"), (True, "wwtt")])
@pytest.mark.parametrize(("kind", "formula"), FORMULAS)
def test_both_paths_follow_the_formula_and_agree_on_gradients(kind, formula, backward, parts):
    random = np.random.default_rng(0)
    words, rows = random.normal(size=(7, D)).astype("f4"), random.integers(7, size=(B, T))
    inputs = words[rows]
    upstream = (
        random.normal(size=(B, T, H)).astype("f4") * (np.arange(T) < LENGTHS[:, None])[..., None]
    )
    with new_graph() as graph:
        cell, table = kind(D, H), tf.constant(words)
        x = side_by_side(  # parts of words, and of tokens
            [
                Vectors(columns, rows) if part == "w" else Vectors(tf.gather(columns, rows))
                for part, columns in zip(parts, tf.split(table, len(parts), axis=1), strict=True)
            ]
        )
        outputs = [
            static_rnn(cell, x.tensor, LENGTHS, backward, steps=T),
            dynamic_rnn(cell, x, LENGTHS, backward, training=True),
            dynamic_rnn(cell, x, LENGTHS, backward, training=True, lanes=2),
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
