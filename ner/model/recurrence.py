"""Two ways to run a cell along sentences, [B, T, D] → [B, T, H], on the same variables."""

from collections.abc import Callable

from ner.model.backend import Tensor, tf, while_loop
from ner.model.cells import Cell, Named
from ner.model.lookups import at_step, leading_sizes, rearranged


def static_rnn(cell: Cell, inputs: Tensor, lengths: Tensor, backward: bool, steps: int) -> Tensor:
    """The textbook graph: a copy of the cell for each of a fixed number of steps."""

    def in_reading_order(x: Tensor) -> Tensor:
        return tf.reverse_sequence(x, lengths, seq_axis=1) if backward else x

    state = cell.zero_state(tf.shape(inputs)[0])
    outputs = []
    for x in tf.unstack(in_reading_order(inputs), steps, axis=1):
        output, state = cell(x, state, scope="cell")
        outputs.append(output)
    return in_reading_order(tf.stack(outputs, axis=1))


def dynamic_rnn(
    cell: Cell, inputs: Tensor, lengths: Tensor, backward: bool, training: bool
) -> Tensor:
    """The tuned path: project all steps in one product, then loop over this batch's steps."""
    B, T = leading_sizes(inputs)
    steps = tf.range(T)[:, None]
    if backward:  # reverse the real tokens only, so that padding still comes last
        steps = tf.where_v2(steps < lengths, lengths - 1 - steps, steps)
    time_major = tf.reshape(tf.range(B) * T + steps, [-1])  # [T·B] places in the flat batch

    with tf.variable_scope("cell", reuse=tf.AUTO_REUSE):
        x = cell.project(rearranged(inputs, time_major, [T, B]))
        W = {g: tf.identity(W) for g, W in cell.recurrent_weights().items()}
        by_hand = training and cell.step_gradient
        outputs = _loop_by_hand(cell, x, W) if by_hand else _loop(cell, x, W)[0]
    return rearranged(outputs, tf.invert_permutation(time_major), [B, T])


def in_two_lanes(
    run: Callable, cell: Cell, inputs: Tensor, lengths: Tensor, backward: bool
) -> Tensor:
    """`run` on each half of the batch, since one loop keeps only one core busy."""
    B = tf.shape(lengths)[0]
    halves = (tf.split(whole, [B - B // 2, B // 2]) for whole in (inputs, lengths))
    return tf.concat([run(cell, *half, backward) for half in zip(*halves, strict=True)], axis=0)


def _per_step(cell: Cell, steps: Tensor) -> tf.TensorArray:
    return tf.TensorArray(tf.float32, steps, element_shape=[None, cell.output_size])


def _loop(cell: Cell, x: Named, W: Named, remember: bool = False) -> tuple[Tensor, Named]:
    """The outputs [T, B, H] and, if asked to `remember` them, each step's memo."""
    T, B = leading_sizes(next(iter(x.values())))
    first_state = cell.zero_state(B)
    # This step is built to learn the memo's names, and is never run.
    names = list(cell.step({g: x[g][0] for g in x}, first_state, W)[2]) if remember else []

    def body(t: Tensor, state: Tensor, outputs: Tensor, memos: Named) -> tuple:
        output, state, memo = cell.step({g: at_step(x[g], t) for g in x}, state, W)
        return (
            t + 1,
            state,
            outputs.write(t, output),
            {n: memos[n].write(t, memo[n]) for n in names},
        )

    start = (0, first_state, _per_step(cell, T), {name: _per_step(cell, T) for name in names})
    _, _, outputs, memos = while_loop(lambda t, *_: t < T, body, start)
    return outputs.stack(), memos


def _loop_by_hand(cell: Cell, x: Named, W: Named) -> Tensor:
    """`_loop`, differentiated by the cell's `step_gradient`.

    Autodiff would add up each `W`'s gradient from a small product per step. Here the backward
    loop only passes the state's gradient along, and one large product follows it.
    """

    @tf.custom_gradient
    def run(x: Named, W: Named) -> tuple[Tensor, Callable]:
        outputs, memos = _loop(cell, x, W, remember=True)
        T, B, _ = tf.unstack(tf.shape(outputs))

        def flat(steps: Tensor) -> Tensor:
            return tf.reshape(steps, [-1, cell.output_size])

        def gradient(d_outputs: Tensor) -> tuple[Named, Named]:
            W_T = {g: tf.transpose(W[g]) for g in W}

            def body(t: Tensor, d_state: Tensor, d_x: Named) -> tuple:
                assert cell.step_gradient
                memo = {name: memos[name].read(t) for name in memos}
                d_output = at_step(d_outputs, t)
                d_gates, d_state = cell.step_gradient(memo, d_output, d_state, W_T)
                return t - 1, d_state, {g: d_x[g].write(t, d_gates[g]) for g in d_x}

            start = (T - 1, cell.zero_state(B), {g: _per_step(cell, T) for g in x})
            d_steps = while_loop(lambda t, *_: t >= 0, body, start)[2]
            d_x = {g: d_steps[g].stack() for g in x}
            factors = {name: flat(memos[name].stack()) for name in cell.gates.values()}
            d_W = {g: tf.matmul(factors[cell.gates[g]], flat(d_x[g]), transpose_a=True) for g in W}
            return d_x, d_W

        return outputs, gradient

    return run({g: tf.identity(x[g]) for g in x}, W)  # with no `origin` to bypass the gradient
