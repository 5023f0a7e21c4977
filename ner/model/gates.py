"""A recurrent layer run once more on the same input and weights, to watch its cell at work."""

from collections.abc import Callable

from ner.errors import ModelError
from ner.model.backend import Tensor, scan, tf
from ner.model.cells import Cell, Named
from ner.model.network import Network


def names_in(cell: Cell) -> list[str]:
    """Its gates, its output `h`, and its `memory` if its state holds more than that."""
    if type(cell).__call__ is not Cell.__call__:  # written in one piece, so it shows nothing
        return []
    memory = ["memory"] if tf.nest.is_nested(cell.state_size) else []
    return list(dict.fromkeys([*cell.gates, "h", *memory]))


def watch(network: Network, scope: str, take: Callable[[Tensor], Tensor]) -> Named:
    """[B, T, H] for each of those names, of the cell in this variable scope."""
    cell, inputs = network.context.cells[scope]
    lengths, variables = take(network.context.lengths), {v.op.name: v for v in network.variables}

    def networks_own(getter: Callable, name: str, **_: object) -> Tensor:
        return take(inputs.graph.as_graph_element(variables[name]))

    def in_reading_order(x: Tensor) -> Tensor:
        return tf.reverse_sequence(x, lengths, seq_axis=1) if scope.endswith("backward") else x

    with tf.variable_scope(f"{scope}/cell", custom_getter=networks_own):
        x = cell.project(tf.transpose(in_reading_order(take(inputs)), [1, 0, 2]))
        W = cell.recurrent_weights()

        def step(before: tuple[Tensor, Named], x: Named) -> tuple[Tensor, Named]:
            h, state, gates = cell.step(x, before[0], W)
            memory = [part for part in tf.nest.flatten(state) if part is not h]
            return state, {"h": h} | gates | ({"memory": tf.concat(memory, 1)} if memory else {})

        state = cell.zero_state(tf.shape(lengths)[0])
        like = step((state, {}), {g: x[g][0] for g in x})[1]  # `scan` must know what to expect
        seen = scan(step, x, (state, like))[1]
    if missing := set(names_in(cell)) - set(seen):
        raise ModelError(f"{type(cell).__name__}.step must return its gate {min(missing)!r}")
    return {name: in_reading_order(tf.transpose(seen[name], [1, 0, 2])) for name in seen}
