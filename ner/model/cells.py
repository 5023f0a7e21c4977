"""Recurrent cells.

Every gate computes `x U + b + h W`. The first part needs no state, so `project` can do it for all
steps at once; `step` does the rest. `x` is [B, D]; states and gates are [B, H].
"""

from collections.abc import Callable
from typing import ClassVar

from ner.model.backend import Tensor, tf
from ner.model.layers import weights, zeros
from ner.model.lookups import affine

Named = dict[str, Tensor]


def _through_sigmoid(y: Tensor, d_y: Tensor) -> Tensor:
    return tf.raw_ops.SigmoidGrad(y=y, dy=d_y)  # d_y ∘ y ∘ (1 − y), as one operation


def _through_tanh(y: Tensor, d_y: Tensor) -> Tensor:
    return tf.raw_ops.TanhGrad(y=y, dy=d_y)  # d_y ∘ (1 − y²)


class Cell:
    """What all cells share. A new cell needs only `gates` and `step`."""

    # Each gate's name, and the name in the step's memo of what its `W` multiplies.
    gates: ClassVar[dict[str, str]]

    # Optional, for speed: (memo, d_output, d_new_state, transposed W) → (d_gates, d_state).
    step_gradient: Callable[..., tuple[Named, Tensor]] | None = None

    def __init__(self, input_size: int, hidden_size: int) -> None:
        self.input_size = input_size
        self.output_size = hidden_size

    @property
    def state_size(self) -> int | tuple[int, ...]:
        return self.output_size

    def zero_state(self, batch_size: Tensor) -> Tensor:
        return tf.nest.map_structure(lambda size: tf.zeros([batch_size, size]), self.state_size)

    def project(self, inputs: Tensor) -> Named:
        """`x U + b` for each gate."""
        U = {g: weights(f"U_{g}", [self.input_size, self.output_size]) for g in self.gates}
        b = {g: zeros(f"b_{g}", [self.output_size]) for g in self.gates}
        return {g: affine(inputs, U[g], b[g]) for g in self.gates}

    def recurrent_weights(self) -> Named:
        """`W` for each gate."""
        return {g: weights(f"W_{g}", [self.output_size, self.output_size]) for g in self.gates}

    def step(self, x: Named, state: Tensor, W: Named) -> tuple[Tensor, Tensor, Named]:
        """(projected inputs, state) → (output, new state, a memo for `step_gradient`)."""
        raise NotImplementedError

    def __call__(self, inputs: Tensor, state: Tensor, scope: str = "cell") -> tuple[Tensor, Tensor]:
        with tf.variable_scope(scope, reuse=tf.AUTO_REUSE):
            output, new_state, _ = self.step(self.project(inputs), state, self.recurrent_weights())
        return output, new_state


class RNNCell(Cell):
    """h' = σ(x U + h W + b)"""

    gates: ClassVar = {"h": "h"}

    def step(self, x: Named, h: Tensor, W: Named) -> tuple[Tensor, Tensor, Named]:
        new_h = tf.sigmoid(x["h"] + h @ W["h"])
        return new_h, new_h, {"h": h, "new_h": new_h}

    def step_gradient(
        self, memo: Named, d_output: Tensor, d_h: Tensor, W_T: Named
    ) -> tuple[Named, Tensor]:
        d_gate = _through_sigmoid(memo["new_h"], d_output + d_h)
        return {"h": d_gate}, d_gate @ W_T["h"]


class GRUCell(Cell):
    """h' = z ∘ h + (1 − z) ∘ c: an update gate z blends the state with a candidate c."""

    gates: ClassVar = {"z": "h", "r": "h", "c": "rh"}

    def step(self, x: Named, h: Tensor, W: Named) -> tuple[Tensor, Tensor, Named]:
        z = tf.sigmoid(x["z"] + h @ W["z"])
        r = tf.sigmoid(x["r"] + h @ W["r"])
        rh = r * h
        c = tf.tanh(x["c"] + rh @ W["c"])
        new_h = c + z * (h - c)
        return new_h, new_h, {"h": h, "z": z, "r": r, "rh": rh, "c": c}

    def step_gradient(
        self, memo: Named, d_output: Tensor, d_h: Tensor, W_T: Named
    ) -> tuple[Named, Tensor]:
        h, z, r, c = (memo[name] for name in "hzrc")
        d_new_h = d_output + d_h
        d_kept = d_new_h * z
        d_z = _through_sigmoid(z, d_new_h * (h - c))
        d_c = _through_tanh(c, d_new_h - d_kept)
        d_rh = d_c @ W_T["c"]
        d_r = _through_sigmoid(r, d_rh * h)
        d_h = d_kept + d_rh * r + d_z @ W_T["z"] + d_r @ W_T["r"]
        return {"z": d_z, "r": d_r, "c": d_c}, d_h


class LSTMCell(Cell):
    """c' = f ∘ c + i ∘ g and h' = o ∘ tanh(c'): input, forget and output gates guard a memory c."""

    gates: ClassVar = {"i": "h", "f": "h", "o": "h", "g": "h"}

    @property
    def state_size(self) -> tuple[int, int]:
        return self.output_size, self.output_size

    def step(self, x: Named, state: Tensor, W: Named) -> tuple[Tensor, Tensor, Named]:
        h, c = state
        i, f, o = (tf.sigmoid(x[gate] + h @ W[gate]) for gate in "ifo")
        g = tf.tanh(x["g"] + h @ W["g"])
        new_c = f * c + i * g
        shown = tf.tanh(new_c)
        new_h = o * shown
        memo = {"h": h, "c": c, "i": i, "f": f, "o": o, "g": g, "shown": shown}
        return new_h, (new_h, new_c), memo

    def step_gradient(
        self, memo: Named, d_output: Tensor, d_state: Tensor, W_T: Named
    ) -> tuple[Named, Tensor]:
        c, i, f, o, g, shown = (memo[name] for name in (*"cifog", "shown"))
        d_new_h = d_output + d_state[0]
        d_new_c = d_state[1] + _through_tanh(shown, d_new_h * o)
        d_gates = {
            "i": _through_sigmoid(i, d_new_c * g),
            "f": _through_sigmoid(f, d_new_c * c),
            "o": _through_sigmoid(o, d_new_h * shown),
            "g": _through_tanh(g, d_new_c * i),
        }
        return d_gates, (tf.add_n([d_gates[gate] @ W_T[gate] for gate in "ifog"]), d_new_c * f)


CELLS: dict[str, type[Cell]] = {"rnn": RNNCell, "gru": GRUCell, "lstm": LSTMCell}
