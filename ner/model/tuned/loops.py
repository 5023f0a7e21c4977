"""`static_rnn`'s result on its variables, from a loop over just the steps that a batch has."""

from collections.abc import Callable

from ner.model.backend import Tensor, tf, while_loop
from ner.model.cells import Cell, Named
from ner.model.tuned.gradients import ByHand, Memo, gradient_by_hand
from ner.model.tuned.lookups import Vectors
from ner.model.tuned.private import classic_loop

Run = Callable[[Vectors], Tensor]  # [T, B, D] → [T, B, H]

_map = tf.nest.map_structure


def dynamic_rnn(
    cell: Cell, inputs: Vectors, lengths: Tensor, backward: bool, training: bool, lanes: int = 1
) -> Tensor:
    """[B, T, D] → [B, T, H]. One loop keeps one core busy, so `lanes` share out the sentences."""
    run = _runner(cell, training)
    if lanes < 2:
        return _in_reading_order(run, inputs, lengths, backward)
    sizes = (tf.shape(lengths)[0] + tf.range(lanes - 1, -1, -1)) // lanes
    parts = zip(inputs.split(sizes), tf.split(lengths, sizes), strict=True)
    return tf.concat([_in_reading_order(run, x, n, backward) for x, n in parts], axis=0)


def _in_reading_order(run: Run, inputs: Vectors, lengths: Tensor, backward: bool) -> Tensor:
    B, T = inputs.sizes()
    steps = tf.range(T)[:, None]
    if backward:  # reverse the real tokens only, so that padding still comes last
        steps = tf.where_v2(steps < lengths, lengths - 1 - steps, steps)
    time_major = tf.reshape(tf.range(B) * T + steps, [-1])  # [T·B] places in the flat batch
    and_back = tf.reshape(tf.transpose(steps * B + tf.range(B)), [-1])
    outputs = run(inputs.rearranged(time_major, [T, B]))
    return Vectors(outputs).rearranged(and_back, [B, T]).tensor


def _runner(cell: Cell, training: bool) -> Run:
    """All steps are projected in one product, before the loop. Lanes share each read of `W`."""
    if type(cell).__call__ is not Cell.__call__:  # written as in the assignment, in one piece
        return lambda x: _loop(cell, x, lambda t, state: cell(x.at(t), state, "cell"))[0].stack()
    with tf.variable_scope("cell", reuse=tf.AUTO_REUSE):
        U, b = cell.input_weights() if type(cell).project is Cell.project else (None, None)
        W = _map(tf.identity, cell.recurrent_weights())

    def run(inputs: Vectors) -> Tensor:
        with tf.variable_scope("cell", reuse=tf.AUTO_REUSE):
            if U and b:
                x = {g: inputs.affine(U[g], b[g]) for g in cell.gates}
            else:  # a projection of the cell's own, which need not be a product
                x = {g: Vectors(each) for g, each in cell.project(inputs.tensor).items()}
            if by_hand := training and gradient_by_hand(cell):
                return _loop_by_hand(cell, by_hand, {g: x[g].tensor for g in x}, W)

            def step(t: Tensor, state: Tensor) -> tuple:
                return cell.step({g: x[g].at(t) for g in x}, state, W)[:2]

            return _loop(cell, inputs, step)[0].stack()

    return run


def _loop(
    cell: Cell, inputs: Vectors, step: Callable, *remembered: object, loop: Callable = while_loop
) -> tuple:
    """`step(t, state)` gives the output, the new state, and one more value for each that is to be
    `remembered`, of that one's structure. Returns TensorArrays of all but the state."""
    T, B = inputs.sizes()

    def body(t: Tensor, state: Tensor, arrays: tuple) -> tuple:
        output, state, *more = step(t, state)
        return t + 1, state, _map(lambda array, x: array.write(t, x), arrays, (output, *more))

    arrays = _map(lambda _: _per_step(cell, T), ("output", *remembered))
    found: tuple = loop(lambda t, *_: t < T, body, (0, cell.zero_state(B), arrays))[2]
    return found


def _per_step(cell: Cell, steps: Tensor) -> tf.TensorArray:
    return tf.TensorArray(tf.float32, steps, element_shape=[None, cell.output_size])


def _loop_by_hand(cell: Cell, by_hand: ByHand, x: Named, W: Named) -> Tensor:
    """The same loop, with a gradient of our own.

    Autodiff would add up each `W`'s gradient from a small product per step. Here the backward
    loop only passes the state's gradient along, and one large product follows it.
    """
    loop = classic_loop() or while_loop

    @tf.custom_gradient
    def run(x: Named, W: Named) -> tuple[Tensor, Callable]:
        one_gate = Vectors(next(iter(x.values())))
        T, B = one_gate.sizes()

        def step(t: Tensor, state: Tensor) -> tuple:
            output, new_state, gates = cell.step({g: tf.gather(x[g], t) for g in x}, state, W)
            return output, new_state, Memo(state, new_state, gates)

        # This step is built to learn the memo's structure, and is never run.
        outputs, memos = _loop(cell, one_gate, step, step(0, cell.zero_state(B))[2], loop=loop)

        def flat(steps: Tensor) -> Tensor:
            return tf.reshape(steps, [-1, cell.output_size])

        def gradient(d_outputs: Tensor) -> tuple[Named, Named]:
            W_T = _map(tf.transpose, W)

            def body(t: Tensor, d_state: Tensor, d_x: Named) -> tuple:
                memo = _map(lambda array: array.read(t), memos)
                d_gates, d_state = by_hand.step(memo, tf.gather(d_outputs, t), d_state, W_T)
                return t - 1, d_state, {g: d_x[g].write(t, d_gates[g]) for g in d_x}

            start = (T - 1, cell.zero_state(B), {g: _per_step(cell, T) for g in x})
            d_steps = loop(lambda t, *_: t >= 0, body, start)[2]
            d_x = {g: d_steps[g].stack() for g in x}
            factors = by_hand.factors(_map(lambda array: flat(array.stack()), memos))
            return d_x, {g: tf.matmul(factors[g], flat(d_x[g]), transpose_a=True) for g in W}

        return outputs.stack(), gradient

    return run(x, W)
