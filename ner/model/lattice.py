"""The lattice of all tag sequences, and the dynamic programs over it, batched and in log space.

A path y scores  start[y₁] + Σ emissions[t, yₜ] + Σ transitions[yₜ, yₜ₊₁] + end[yₙ],  and its
probability is exp(score) / Z. An empty sentence has one path, which scores 0. Results at padded
steps mean nothing unless stated. Scores are float64, which keeps long sentences exact.

Transitions are [K, K]. Where they depend on the words, each step has its own: [B, T, K, K].
"""

from collections.abc import Callable
from typing import NamedTuple

from ner.model.backend import Tensor, tf, while_loop

IMPOSSIBLE = -1e30  # log 0, but finite, so that masking it gives 0 and never NaN

Step = Callable[[Tensor, Tensor], Tensor]  # (what the steps before have found, t) → the same


class Lattice(NamedTuple):
    emissions: Tensor  # [B, T, K]
    transitions: Tensor  # [K, K], from the row's tag to the column's at the next step
    start: Tensor  # [K]
    end: Tensor  # [K]
    lengths: Tensor  # [B]

    def steps(self) -> Tensor:
        """0 to T − 1."""
        return tf.range(tf.shape(self.emissions)[1])

    def real_steps(self) -> Tensor:
        """[B, T], 1 at real tokens and 0 at padding."""
        return tf.cast(self.steps() < self.lengths[:, None], tf.float64)

    def last_step(self) -> Tensor:
        """[B, T], 1 at each sentence's last token."""
        return tf.cast(tf.equal(self.steps() + 1, self.lengths[:, None]), tf.float64)

    def at_end(self, values: Tensor) -> Tensor:
        """Each sentence's entry of [B, T, ...] at its last token."""
        return tf.gather(values, tf.maximum(self.lengths - 1, 0), batch_dims=1)

    def unless_empty(self, scores: Tensor) -> Tensor:
        """Scores [B], with 0 for empty sentences."""
        return scores * tf.cast(self.lengths > 0, tf.float64)


def penalty(forbidden: Tensor) -> Tensor:
    """IMPOSSIBLE where something is forbidden, and 0 elsewhere."""
    return tf.cast(forbidden, tf.float64) * IMPOSSIBLE


def _is_shared(transitions: Tensor) -> bool:
    return bool(transitions.shape.rank == 2)


def at(values: Tensor, t: Tensor) -> Tensor:
    """Step t of [B, T, K, ...]; or the [K, K] that all steps share."""
    return values if _is_shared(values) else tf.gather(values, t, axis=1)


def _rows(transitions: Tensor, tags: Tensor) -> Tensor:
    """The row [..., K] of each of these tags."""
    axis = transitions.shape.rank - 2
    return tf.gather(transitions, tags, axis=axis, batch_dims=axis)


def along(transitions: Tensor, path: Tensor) -> Tensor:
    """[B, T]: the entry for the move from each tag of a path to the next."""
    moves = tf.stack([path, tf.roll(path, -1, axis=1)], axis=2)
    return tf.gather_nd(transitions, moves, batch_dims=transitions.shape.rank - 2)


def sum_product(scores: Tensor, factors: Tensor) -> Tensor:
    """log Σᵢ exp(scores[i]) · factors[i, j], as a matrix product: [..., K] → [..., K]."""
    peak = tf.stop_gradient(tf.reduce_max(scores, axis=-1, keepdims=True))
    masses = tf.exp(scores - peak)
    sums = masses @ factors if _is_shared(factors) else (masses[..., None, :] @ factors)[..., 0, :]
    return tf.log(sums + 1e-300) + peak  # a tag that nothing leads to must stay finite


def _scan(step: Step, first: Tensor, T: Tensor, before: bool = False) -> Tensor:
    """The states [B, T, ...] after each of T steps, or `before` each. Unlike `tf.scan`, it copies
    no input. It always counts upwards, as a loop that is converted to ONNX must."""
    each = tf.nest.map_structure

    def body(t: Tensor, old: Tensor, arrays: Tensor) -> tuple:
        new = each(lambda x, like: tf.ensure_shape(x, like.shape), step(old, t), first)
        return t + 1, new, each(lambda array, x: array.write(t, x), arrays, old if before else new)

    arrays = each(lambda x: tf.TensorArray(x.dtype, T, element_shape=x.shape), first)
    arrays = while_loop(lambda t, *_: t < T, body, (0, first, arrays))[2]
    return each(lambda a, x: tf.transpose(a.stack(), [1, 0, 2][: x.shape.rank + 1]), arrays, first)


def sweep(lattice: Lattice, move: Step) -> Tensor:
    """[B, T, K]: the sum, or the best, of the paths that arrive at each tag, before it emits."""
    emissions = lattice.emissions
    first, T = tf.zeros_like(emissions[:, 0]) + lattice.start, tf.shape(emissions)[1]
    return _scan(lambda arrived, t: move(arrived + at(emissions, t), t), first, T, before=True)


def _summed(lattice: Lattice) -> Tensor:
    factors = tf.exp(lattice.transitions)
    return sweep(lattice, lambda scores, t: sum_product(scores, at(factors, t)))


def forward(lattice: Lattice) -> Tensor:
    """α [B, T, K]: the summed paths from the start to each tag, with its emission."""
    return _summed(lattice) + lattice.emissions


def backward(lattice: Lattice) -> Tensor:
    """β [B, T, K]: the summed paths from each tag to the end. It is `forward` in a mirror."""
    emissions, transitions, start, end, lengths = lattice
    if not _is_shared(transitions):
        transitions = tf.reverse_sequence(transitions, tf.maximum(lengths - 1, 0), seq_axis=1)
    mirrored = tf.reverse_sequence(emissions, lengths, seq_axis=1)
    mirror = Lattice(mirrored, tf.matrix_transpose(transitions), end, start, lengths)
    return tf.reverse_sequence(_summed(mirror), lengths, seq_axis=1)


def log_z_from(lattice: Lattice, alpha: Tensor) -> Tensor:
    """log Z, [B], from α."""
    return lattice.unless_empty(tf.reduce_logsumexp(lattice.at_end(alpha) + lattice.end, axis=1))


def _probability(lattice: Lattice, log_mass: Tensor, log_z: Tensor) -> Tensor:
    """exp(log_mass) / Z for [B, T, K], and 0 at padding."""
    padding = (1 - lattice.real_steps()) * IMPOSSIBLE
    return tf.exp(log_mass + (padding - log_z[:, None])[:, :, None])


def marginals(lattice: Lattice) -> Tensor:
    """P(yₜ = k), [B, T, K], by the forward-backward algorithm; 0 at padding."""
    alpha = forward(lattice)
    return _probability(lattice, alpha + backward(lattice), log_z_from(lattice, alpha))


def log_partition(lattice: Lattice) -> Tensor:
    """log Z, [B]. Its gradient is how often each score is expected to be used."""

    @tf.custom_gradient
    def run(*scores: Tensor) -> tuple[Tensor, Callable]:
        alpha = forward(lattice)
        log_z = log_z_from(lattice, alpha)

        def gradient(d_log_z: Tensor) -> tuple[Tensor, ...]:
            beta, weight = backward(lattice), d_log_z[:, None, None]
            tags = weight * _probability(lattice, alpha + beta, log_z)
            # P(yₜ = i, yₜ₊₁ = j) = left[i] · exp(transitions[i, j]) · right[j]
            peak = tf.reduce_max(alpha, axis=2, keepdims=True)
            ahead = tf.roll(peak, 1, axis=1) + lattice.emissions + beta
            right = weight * _probability(lattice, ahead, log_z)[:, 1:]
            left, right = tf.exp(alpha - peak), tf.pad(right, [[0, 0], [0, 1], [0, 0]])
            axes = "ij" if _is_shared(lattice.transitions) else "btij"
            pairs = tf.einsum(f"bti,btj->{axes}", left, right) * tf.exp(lattice.transitions)
            return tags, pairs, tf.reduce_sum(tags[:, 0], 0), tf.reduce_sum(lattice.at_end(tags), 0)

        return log_z, gradient

    return run(lattice.emissions, lattice.transitions, lattice.start, lattice.end)


def path_score(lattice: Lattice, path: Tensor) -> Tensor:
    """The score [B] of one path [B, T] through each sentence."""
    chosen = tf.one_hot(path, lattice.emissions.shape[-1], dtype=tf.float64)
    emitted = tf.reduce_sum(chosen * lattice.emissions, axis=2)
    moved = along(lattice.transitions, path)[:, :-1]
    steps = emitted + tf.concat([tf.gather(lattice.start, path[:, :1]), moved], axis=1)
    ended = lattice.unless_empty(tf.gather(lattice.end, lattice.at_end(path)))
    return tf.reduce_sum(steps * lattice.real_steps(), axis=1) + ended


def _best_ways(lattice: Lattice) -> Step:
    """Viterbi's first half. It gives a function of t and some tags [B, n] at the step after it:
    [B, n, K], the best score of a way to each of them through each tag at t."""
    emissions, transitions, _, end, lengths = lattice

    def max_product(scores: Tensor, t: Tensor) -> Tensor:
        return tf.reduce_max(scores[:, :, None] + at(transitions, t), axis=1)

    best = sweep(lattice, max_product) + emissions
    leading_to, K = tf.matrix_transpose(transitions), emissions.shape[-1]
    to_end = tf.zeros_like(leading_to[..., :1, :]) + end
    leading_to, lengths = tf.concat([leading_to, to_end], axis=-2), lengths[:, None] - 1

    def ways(following: Tensor, t: Tensor) -> Tensor:
        following = tf.where_v2(t < lengths, following, K)  # row K is the end
        return tf.gather(best, [t], axis=1) + _rows(at(leading_to, t), following)

    return ways


def viterbi(lattice: Lattice) -> Tensor:
    """The best path, [B, T]."""
    ways, T = _best_ways(lattice), tf.shape(lattice.emissions)[1]
    last = T - 1

    def step_back(following: Tensor, i: Tensor) -> Tensor:
        return tf.argmax(ways(following, last - i), axis=2, output_type=tf.int32)

    return tf.reverse(_scan(step_back, tf.zeros_like(lattice.lengths)[:, None], T), [1])[:, :, 0]


def n_best(lattice: Lattice, n: Tensor) -> tuple[Tensor, Tensor]:
    """The `n` best paths [B, T, n] and their scores [B, n]; any that don't exist are IMPOSSIBLE.

    It steps back as Viterbi does, but keeps the `n` best endings. None that is needed gets lost,
    since each is ranked by the best whole path that has it.
    """
    ways, lengths = _best_ways(lattice), lattice.lengths[:, None]
    B, T, K = tf.shape(lengths)[0], tf.shape(lattice.emissions)[1], lattice.emissions.shape[-1]
    ranks = tf.zeros_like(lengths) + tf.range(n)  # [B, n]

    def step_back(endings: tuple[Tensor, Tensor], i: Tensor) -> tuple[Tensor, Tensor]:
        (scores, choices), t = endings, T - 1 - i  # a choice is K · the ending's rank + a tag
        options = ways(choices % K, t)
        so_far = scores - tf.reduce_max(options, axis=2)  # the score of the ending alone
        options += tf.where_v2(t + 1 < lengths, so_far, scores)[:, :, None]
        best, chosen = tf.nn.top_k(tf.reshape(options, [B, n * K]), n)
        return tf.where_v2(t < lengths, best, scores), chosen

    scores, choices = _scan(step_back, (penalty(ranks > 0), ranks), T)

    def follow(choice: Tensor, t: Tensor) -> Tensor:
        return tf.gather(at(choices, T - 1 - t), choice // K, batch_dims=1)

    return _scan(follow, ranks * K, T) % K, scores[:, -1]


def span_shares(lattice: Lattice, path: Tensor, continues: Tensor) -> Tensor:
    """[B, T] terms whose sum over a span of `path` is the log probability of exactly that span.

    That is the mass of all paths that hold the span's tags, enter it from a tag that it does not
    continue, and leave for one that does not continue it. `continues` is [K, K], boolean.
    Where other tags could write the same span, readings.py has the sum.
    """
    alpha, ahead = forward(lattice), backward(lattice) + lattice.emissions
    breaks = lattice.transitions + penalty(continues)
    into = _rows(tf.matrix_transpose(breaks), tf.roll(path, -1, axis=1))
    enter = tf.roll(tf.reduce_logsumexp(alpha + into, axis=2), 1, axis=1)
    leave = tf.reduce_logsumexp(_rows(breaks, path) + tf.roll(ahead, -1, axis=1), axis=2)

    first, last = tf.equal(lattice.steps(), 0), lattice.last_step() > 0
    enter = tf.where_v2(first, tf.gather(lattice.start, path), enter)
    leave = tf.where_v2(last, tf.gather(lattice.end, path), leave)
    goes_on = along(continues, path) & ~last
    opens = ~tf.roll(goes_on, 1, axis=1) | first
    arrival = (enter - log_z_from(lattice, alpha)[:, None]) * tf.cast(opens, tf.float64)
    departure = tf.where_v2(goes_on, along(lattice.transitions, path), leave)
    return arrival + tf.gather(lattice.emissions, path, batch_dims=2) + departure
