"""The cells' gradients, written by hand. One is used only once it has agreed with autodiff.

So a cell can be edited or subclassed freely: where its formula has changed, autodiff takes over.
"""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ner.model.backend import Tensor, new_graph, tf
from ner.model.cells import Cell, GRUCell, LSTMCell, Named, RNNCell
from ner.model.tuned.session import new_session

logger = logging.getLogger(__name__)


class Memo(NamedTuple):
    """What a step's gradient needs to know of the step."""

    state: Tensor
    new_state: Tensor
    gates: Named


class ByHand(NamedTuple):
    # (memo, d_output, d_new_state, transposed W) → (d_gates, d_state)
    step: Callable[[Memo, Tensor, Tensor, Named], tuple[Named, Tensor]]
    # What each gate's W multiplied.
    factors: Callable[[Memo], Named]


def _through_sigmoid(y: Tensor, d_y: Tensor) -> Tensor:
    return tf.raw_ops.SigmoidGrad(y=y, dy=d_y)  # d_y ∘ y ∘ (1 − y), as one operation


def _through_tanh(y: Tensor, d_y: Tensor) -> Tensor:
    return tf.raw_ops.TanhGrad(y=y, dy=d_y)  # d_y ∘ (1 − y²)


def _rnn(memo: Memo, d_output: Tensor, d_h: Tensor, W_T: Named) -> tuple[Named, Tensor]:
    d_gate = _through_sigmoid(memo.new_state, d_output + d_h)
    return {"h": d_gate}, d_gate @ W_T["h"]


def _gru(memo: Memo, d_output: Tensor, d_h: Tensor, W_T: Named) -> tuple[Named, Tensor]:
    h, (z, r, c) = memo.state, (memo.gates[gate] for gate in "zrc")
    d_new_h = d_output + d_h
    d_kept = d_new_h * z
    d_z = _through_sigmoid(z, d_new_h * (h - c))
    d_c = _through_tanh(c, d_new_h - d_kept)
    d_rh = d_c @ W_T["c"]
    d_r = _through_sigmoid(r, d_rh * h)
    d_h = d_kept + d_rh * r + d_z @ W_T["z"] + d_r @ W_T["r"]
    return {"z": d_z, "r": d_r, "c": d_c}, d_h


def _lstm(memo: Memo, d_output: Tensor, d_state: Tensor, W_T: Named) -> tuple[Named, Tensor]:
    i, f, o, g = (memo.gates[gate] for gate in "ifog")
    c, shown = memo.state[1], tf.tanh(memo.new_state[1])
    d_new_h = d_output + d_state[0]
    d_new_c = d_state[1] + _through_tanh(shown, d_new_h * o)
    d_gates = {
        "i": _through_sigmoid(i, d_new_c * g),
        "f": _through_sigmoid(f, d_new_c * c),
        "o": _through_sigmoid(o, d_new_h * shown),
        "g": _through_tanh(g, d_new_c * i),
    }
    return d_gates, (tf.add_n([d_gates[gate] @ W_T[gate] for gate in "ifog"]), d_new_c * f)


_BY_HAND = {
    RNNCell: ByHand(_rnn, lambda m: {"h": m.state}),
    GRUCell: ByHand(_gru, lambda m: {"z": m.state, "r": m.state, "c": m.gates["r"] * m.state}),
    LSTMCell: ByHand(_lstm, lambda m: dict.fromkeys("ifog", m.state[0])),
}


def gradient_by_hand(cell: Cell) -> ByHand | None:
    """The hand-written gradient of this cell's formula, if there is one."""
    kind: Any = type(cell)
    by_hand = next((_BY_HAND[parent] for parent in kind.mro() if parent in _BY_HAND), None)
    return by_hand if by_hand and _agrees(kind, kind.step, by_hand) else None


@cache  # by `step` too, which a notebook may replace
def _agrees(kind: type[Cell], step: Callable, by_hand: ByHand) -> bool:
    """Whether it equals autodiff on one step of a tiny cell, with inputs both small and large."""
    random, B, H = np.random.default_rng(0), 8, 5

    def draw(rows: int = B, largest: float = 1) -> Tensor:
        scales = np.geomspace(0.5, largest, rows)[:, None]
        return tf.constant(scales * random.standard_normal((rows, H)), tf.float32)

    with new_graph() as graph:
        cell = kind(H, H)
        x, W = {g: draw(largest=30) for g in cell.gates}, {g: draw(H) for g in cell.gates}
        state, d_new = (tf.nest.map_structure(lambda _: draw(), cell.state_size) for _ in "ab")
        output, new_state, gates = step(cell, x, state, W)
        memo, d_output = Memo(state, new_state, gates), draw()
        results, upstream = tf.nest.flatten([output, new_state]), tf.nest.flatten([d_output, d_new])
        inputs = tf.nest.flatten([x, state, W])
        expected = tf.gradients(results, inputs, upstream, unconnected_gradients="zero")
        try:
            d_x, d_state = by_hand.step(memo, d_output, d_new, {g: tf.transpose(W[g]) for g in W})
            d_W = {g: tf.matmul(by_hand.factors(memo)[g], d_x[g], transpose_a=True) for g in W}
            found = tf.nest.flatten([d_x, d_state, d_W])
        except LookupError, ValueError, TypeError:  # the cell has other gates or states now
            found = []
        comparable = len(found) == len(expected) and not tf.global_variables()
    with new_session(graph) as session:
        pairs = zip(*session.run((found, expected)), strict=True) if comparable else [(0, 1)]
        same = all(np.allclose(ours, theirs, atol=1e-4) for ours, theirs in pairs)
    if not same:
        logger.info(f"{kind.__name__} has a formula of its own, so autodiff finds its gradient.")
    return same
