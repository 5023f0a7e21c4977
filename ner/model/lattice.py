"""The lattice of all tag sequences, and the dynamic programs over it, batched and in log space.

A path y scores  start[y₁] + Σ emissions[t, yₜ] + Σ transitions[yₜ₋₁, yₜ] + end[yₙ],  and its
probability is exp(score) / Z. An empty sentence has one path, which scores 0. Results at padded
steps mean nothing unless stated. Scores are float64, which keeps long sentences exact.
"""

from collections.abc import Callable
from typing import NamedTuple

from ner.model.backend import Tensor, scan, tf

IMPOSSIBLE = -1e30  # log 0, but finite, so that masking it gives 0 and never NaN


class Lattice(NamedTuple):
    emissions: Tensor  # [B, T, K]
    transitions: Tensor  # [K, K], from the row's tag to the column's
    start: Tensor  # [K]
    end: Tensor  # [K]
    lengths: Tensor  # [B]

    def real_steps(self) -> Tensor:
        """[B, T], 1 at real tokens and 0 at padding."""
        return tf.sequence_mask(self.lengths, tf.shape(self.emissions)[1], tf.float64)

    def last_step(self) -> Tensor:
        """[B, T], 1 at each sentence's last token."""
        return tf.one_hot(self.lengths - 1, tf.shape(self.emissions)[1], dtype=tf.float64)

    def at_end(self, values: Tensor) -> Tensor:
        """Each sentence's entry of [B, T, ...] at its last token."""
        return tf.gather(values, tf.maximum(self.lengths - 1, 0), batch_dims=1)

    def unless_empty(self, scores: Tensor) -> Tensor:
        """Scores [B], with 0 for empty sentences."""
        return scores * tf.cast(self.lengths > 0, tf.float64)


def sum_product(scores: Tensor, transitions: Tensor) -> Tensor:
    """log Σᵢ exp(scores[i] + transitions[i, j]), as a matrix product: [N, K] → [N, K]."""
    peak = tf.stop_gradient(tf.reduce_max(scores, axis=1, keepdims=True))
    sums = tf.exp(scores - peak) @ tf.exp(transitions)
    return tf.log(sums + 1e-300) + peak  # a tag that nothing leads to must stay finite


def _max_product(scores: Tensor, transitions: Tensor) -> Tensor:
    """maxᵢ (scores[i] + transitions[i, j]): [B, K] → [B, K]."""
    return tf.reduce_max(scores[:, :, None] + transitions, axis=1)


def _swap_batch_and_time(values: Tensor) -> Tensor:
    return tf.transpose(values, [1, 0, *range(2, values.shape.rank)])


def _sweep(lattice: Lattice, product: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """[B, T, K]: the sum, or the best, of the paths that arrive at each tag, before it emits."""
    emissions = _swap_batch_and_time(lattice.emissions)
    first = tf.zeros_like(emissions[0]) + lattice.start
    later = scan(lambda arrived, e: product(arrived + e, lattice.transitions), emissions, first)
    return _swap_batch_and_time(tf.concat([first[None], later[:-1]], axis=0))


def forward(lattice: Lattice) -> Tensor:
    """α [B, T, K]: the summed paths from the start to each tag, with its emission."""
    return _sweep(lattice, sum_product) + lattice.emissions


def backward(lattice: Lattice) -> Tensor:
    """β [B, T, K]: the summed paths from each tag to the end. It is `forward` in a mirror."""
    emissions, transitions, start, end, lengths = lattice
    mirrored = tf.reverse_sequence(emissions, lengths, seq_axis=1)
    mirror = Lattice(mirrored, tf.transpose(transitions), end, start, lengths)
    return tf.reverse_sequence(_sweep(mirror, sum_product), lengths, seq_axis=1)


def _log_z(lattice: Lattice, alpha: Tensor) -> Tensor:
    return lattice.unless_empty(tf.reduce_logsumexp(lattice.at_end(alpha) + lattice.end, axis=1))


def _probability(lattice: Lattice, log_mass: Tensor, log_z: Tensor) -> Tensor:
    """exp(log_mass) / Z for [B, T, K], and 0 at padding."""
    padding = (1 - lattice.real_steps()) * IMPOSSIBLE
    return tf.exp(log_mass + (padding - log_z[:, None])[:, :, None])


def marginals(lattice: Lattice) -> Tensor:
    """P(yₜ = k), [B, T, K], by the forward-backward algorithm; 0 at padding."""
    alpha = forward(lattice)
    return _probability(lattice, alpha + backward(lattice), _log_z(lattice, alpha))


def log_partition(lattice: Lattice) -> Tensor:
    """log Z, [B]. Its gradient is how often each score is expected to be used."""

    @tf.custom_gradient
    def run(*scores: Tensor) -> tuple[Tensor, Callable]:
        alpha = forward(lattice)
        log_z = _log_z(lattice, alpha)

        def gradient(d_log_z: Tensor) -> tuple[Tensor, ...]:
            beta, weight = backward(lattice), d_log_z[:, None, None]
            tags = weight * _probability(lattice, alpha + beta, log_z)
            # P(yₜ₋₁ = i, yₜ = j) = left[i] · exp(transitions[i, j]) · right[j]
            before = tf.roll(alpha, 1, axis=1)
            peak = tf.reduce_max(before, axis=2, keepdims=True)
            left = tf.exp(before - peak)[:, 1:]
            right = weight * _probability(lattice, peak + lattice.emissions + beta, log_z)[:, 1:]
            pairs = tf.tensordot(left, right, [[0, 1], [0, 1]]) * tf.exp(lattice.transitions)
            return tags, pairs, tf.reduce_sum(tags[:, 0], 0), tf.reduce_sum(lattice.at_end(tags), 0)

        return log_z, gradient

    return run(lattice.emissions, lattice.transitions, lattice.start, lattice.end)


def path_score(lattice: Lattice, path: Tensor) -> Tensor:
    """The score [B] of one path [B, T] through each sentence."""
    chosen = tf.one_hot(path, lattice.emissions.shape[-1], dtype=tf.float64)
    emitted = tf.reduce_sum(chosen * lattice.emissions, axis=2)
    moved = tf.gather_nd(lattice.transitions, tf.stack([path[:, :-1], path[:, 1:]], axis=2))
    steps = emitted + tf.concat([tf.gather(lattice.start, path[:, :1]), moved], axis=1)
    ended = lattice.unless_empty(tf.gather(lattice.end, lattice.at_end(path)))
    return tf.reduce_sum(steps * lattice.real_steps(), axis=1) + ended


def viterbi(lattice: Lattice) -> Tensor:
    """The best path, [B, T]."""
    best = _sweep(lattice, _max_product) + lattice.emissions
    B, T, K = tf.shape(best)[0], tf.shape(best)[1], best.shape[-1]
    leading_to = tf.concat([tf.transpose(lattice.transitions), lattice.end[None]], axis=0)

    def step_back(following: Tensor, step: tuple[Tensor, Tensor]) -> Tensor:
        scores, t = step
        following = tf.where_v2(t + 1 < lattice.lengths, following, K)  # row K is the end
        return tf.argmax(scores + tf.gather(leading_to, following), axis=1, output_type=tf.int32)

    steps = (_swap_batch_and_time(best), tf.range(T))
    return _swap_batch_and_time(scan(step_back, steps, tf.fill([B], K), reverse=True))


def n_best(lattice: Lattice, n: Tensor) -> tuple[Tensor, Tensor]:
    """The `n` best paths [B, n, T] and their scores [B, n]; any that don't exist are IMPOSSIBLE.

    This is Viterbi with `n` survivors for each tag. State `k·n + r` is tag k's survivor of rank r.
    """
    emissions = _swap_batch_and_time(lattice.emissions)
    T, B, K = tf.shape(emissions)[0], tf.shape(emissions)[1], emissions.shape[-1]
    leading_to = tf.repeat(tf.transpose(lattice.transitions), n, axis=1)  # [K, K·n]
    stay = tf.tile(tf.range(K * n)[None], [B, 1])
    only_one = tf.cast(tf.range(K * n) % n > 0, tf.float64) * IMPOSSIBLE
    first = tf.repeat(lattice.start + emissions[0], n, axis=1) + only_one

    def extend(survivors: tuple[Tensor, Tensor], t: Tensor) -> tuple[Tensor, Tensor]:
        scores, origins = tf.nn.top_k(survivors[0][:, None] + leading_to, n)  # [B, K, n]
        scores += emissions[t][:, :, None]
        moves = ((t > 0) & (t < lattice.lengths))[:, None]
        return (
            tf.where_v2(moves, tf.reshape(scores, [B, K * n]), survivors[0]),
            tf.where_v2(moves, tf.reshape(origins, [B, K * n]), stay),
        )

    survivors, origins = scan(extend, tf.range(T), (first, stay))
    scores, last = tf.nn.top_k(survivors[-1] + tf.repeat(lattice.end, n), n)
    earlier = scan(lambda s, o: tf.gather(o, s, batch_dims=1), origins, last, reverse=True)
    paths = tf.transpose(tf.concat([earlier[1:], last[None]], axis=0), [1, 2, 0]) // n
    return paths, tf.where_v2((lattice.lengths > 0)[:, None], scores, only_one[:n])


def span_shares(lattice: Lattice, path: Tensor, continues: Tensor) -> Tensor:
    """[B, T] terms whose sum over a span of `path` is the log probability of exactly that span.

    That is the mass of all paths that hold the span's tags, enter it from a tag that it does not
    continue, and leave for one that does not continue it. `continues` is [K, K], boolean.
    """
    alpha, beta = forward(lattice), backward(lattice)
    shape, K = tf.shape(alpha), alpha.shape[-1]
    breaks = tf.where_v2(continues, tf.constant(IMPOSSIBLE, tf.float64), lattice.transitions)

    def across(scores: Tensor, transitions: Tensor, shift: int) -> Tensor:
        crossed = tf.reshape(sum_product(tf.reshape(scores, [-1, K]), transitions), shape)
        return tf.roll(crossed, shift, axis=1)

    def on_path(values: Tensor) -> Tensor:
        return tf.gather(values, path, batch_dims=2)

    first, last = tf.equal(tf.range(shape[1]), 0), lattice.last_step() > 0
    enter = tf.where_v2(first[:, None], lattice.start, across(alpha, breaks, 1))
    ahead = across(lattice.emissions + beta, tf.transpose(breaks), -1)
    leave = on_path(tf.where_v2(last[:, :, None], lattice.end, ahead))
    moves = tf.stack([tf.roll(path, 1, axis=1), path], axis=2)
    goes_on = tf.gather_nd(continues, moves) & ~first
    closes = ~tf.roll(goes_on, -1, axis=1) | last
    opening = on_path(enter) - _log_z(lattice, alpha)[:, None]
    arrival = tf.where_v2(goes_on, tf.gather_nd(lattice.transitions, moves), opening)
    return arrival + on_path(lattice.emissions) + tf.where_v2(closes, leave, tf.zeros_like(leave))
