"""Recurrent cells, and the textbook way to run one. `x` is [B, D]; states and gates are [B, H].

Every gate starts from `x U + b + h W`. `project` does the part that needs no state, and `step`,
the cell's formula, does the rest.
"""

from typing import ClassVar

from ner.model.backend import Tensor, tf
from ner.model.layers import affine, weights, zeros

Named = dict[str, Tensor]  # by gate


class Cell:
    """What all cells share. A new cell needs only `gates` and `step`."""

    gates: ClassVar[tuple[str, ...]]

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
        U, b = self.input_weights()
        return {g: affine(inputs, U[g], b[g]) for g in self.gates}

    def input_weights(self) -> tuple[Named, Named]:
        """`U` and `b` for each gate."""
        U = {g: weights(f"U_{g}", [self.input_size, self.output_size]) for g in self.gates}
        return U, {g: zeros(f"b_{g}", [self.output_size]) for g in self.gates}

    def recurrent_weights(self) -> Named:
        """`W` for each gate."""
        return {g: weights(f"W_{g}", [self.output_size, self.output_size]) for g in self.gates}

    def step(self, x: Named, state: Tensor, W: Named) -> tuple[Tensor, Tensor, Named]:
        """(projected inputs, state) → (output, new state, the gates' values)."""
        raise NotImplementedError

    def __call__(self, inputs: Tensor, state: Tensor, scope: str = "cell") -> tuple[Tensor, Tensor]:
        with tf.variable_scope(scope, reuse=tf.AUTO_REUSE):
            output, new_state, _ = self.step(self.project(inputs), state, self.recurrent_weights())
        return output, new_state


class RNNCell(Cell):
    gates = ("h",)

    def step(self, x: Named, h: Tensor, W: Named) -> tuple[Tensor, Tensor, Named]:
        new_h = tf.sigmoid(x["h"] + h @ W["h"])
        return new_h, new_h, {"h": new_h}


class GRUCell(Cell):
    """An update gate z blends the state with a candidate c, which sees what a reset gate r lets."""

    gates = ("z", "r", "c")

    def step(self, x: Named, h: Tensor, W: Named) -> tuple[Tensor, Tensor, Named]:
        z = tf.sigmoid(x["z"] + h @ W["z"])
        r = tf.sigmoid(x["r"] + h @ W["r"])
        c = tf.tanh(x["c"] + (r * h) @ W["c"])
        new_h = c + z * (h - c)  # z ∘ h + (1 − z) ∘ c
        return new_h, new_h, {"z": z, "r": r, "c": c}


class LSTMCell(Cell):
    """Input, forget and output gates guard a memory c."""

    gates = ("i", "f", "o", "g")

    @property
    def state_size(self) -> tuple[int, int]:
        return self.output_size, self.output_size

    def step(self, x: Named, state: Tensor, W: Named) -> tuple[Tensor, Tensor, Named]:
        h, c = state
        i = tf.sigmoid(x["i"] + h @ W["i"])
        f = tf.sigmoid(x["f"] + h @ W["f"])
        o = tf.sigmoid(x["o"] + h @ W["o"])
        g = tf.tanh(x["g"] + h @ W["g"])
        new_c = f * c + i * g
        new_h = o * tf.tanh(new_c)
        return new_h, (new_h, new_c), {"i": i, "f": f, "o": o, "g": g}


CELLS: dict[str, type[Cell]] = {"rnn": RNNCell, "gru": GRUCell, "lstm": LSTMCell}


def static_rnn(cell: Cell, inputs: Tensor, lengths: Tensor, backward: bool, steps: int) -> Tensor:
    """[B, T, D] → [B, T, H], with a copy of the cell in the graph for each of the T `steps`."""

    def in_reading_order(x: Tensor) -> Tensor:
        return tf.reverse_sequence(x, lengths, seq_axis=1) if backward else x

    state = cell.zero_state(tf.shape(inputs)[0])
    outputs = []
    for x in tf.unstack(in_reading_order(inputs), steps, axis=1):
        output, state = cell(x, state, scope="cell")
        outputs.append(output)
    return in_reading_order(tf.stack(outputs, axis=1))
