"""A pretrained BERT-family transformer: R rows of L pieces → a vector for each piece."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

from ner.features.bert.files import Bert
from ner.features.bert.passages import PIECES_AT_ONCE
from ner.model.attention import self_attention
from ner.model.backend import Tensor, tf, while_loop
from ner.model.context import Context
from ner.model.layers import dense, layer_norm, weights


def product_type(precision: str) -> tf.DType:
    """The type of the matrix products: under "auto", bfloat16 if they run on a CPU that has it."""
    if precision != "auto":
        return tf.as_dtype(precision)
    cpu = Path("/proc/cpuinfo")
    native = cpu.exists() and "_bf16" in cpu.read_text()
    return tf.bfloat16 if native and not tf.config.list_physical_devices("GPU") else tf.float32


def transform(
    pieces: Tensor,
    positions: Tensor,
    bert: Bert,
    dtype: tf.DType,
    dropout: Callable[[Tensor], Tensor] = lambda x: x,
    frozen: int = 0,
    fused: Callable[[], AbstractContextManager] = nullcontext,
) -> Tensor:
    """[R, L] ids → [R, L, H]. Sums and norms stay float32; what is `fused` makes one kernel.

    No gradient reaches the lowest `frozen` layers, which spares two thirds of their cost.
    """

    def add_and_norm(x: Tensor, update: Tensor, scope: str) -> tuple[Tensor, Tensor]:
        with fused():
            x = layer_norm(x + dropout(tf.cast(update, tf.float32)), bert.epsilon, scope)
            return x, tf.cast(x, dtype)

    with tf.variable_scope(tf.get_variable_scope(), initializer=tf.zeros_initializer()):
        # The pieces' table stays as it is: tuning it is slow, and parts seen words from unseen.
        x = tf.stop_gradient(tf.gather(weights("pieces", [bert.n_pieces, bert.size]), pieces))
        x += tf.gather(weights("positions", [bert.n_positions, bert.size]), positions)
        x = dropout(layer_norm(x, bert.epsilon, "norm"))
        narrow = tf.cast(x, dtype)
        passages = tf.cumsum(tf.cast(tf.equal(positions, 0), tf.int32), axis=1)
        bias = tf.where_v2(tf.equal(passages[:, None, :, None], passages[:, None, None]), 0.0, -1e9)
        for layer in range(bert.layers):
            with tf.variable_scope(f"layer_{layer}"):
                attended = self_attention(narrow, bias, bert.heads, fused)
                x, narrow = add_and_norm(x, attended, "norm_1")
                hidden = dense(narrow, bert.inner_size, "expand")
                with fused():
                    hidden = tf.cast(_gelu(tf.cast(hidden, tf.float32)), dtype)
                x, narrow = add_and_norm(x, dense(hidden, bert.size, "contract"), "norm_2")
            if layer + 1 == frozen:
                x, narrow = tf.stop_gradient(x), tf.stop_gradient(narrow)
    return x


def _gelu(x: Tensor) -> Tensor:
    return 0.5 * x * (1 + tf.math.erf(x * 2**-0.5))


def encode(pieces: Tensor, positions: Tensor, bert: Bert, context: Context) -> Tensor:
    """`transform`, as suits training or tagging.

    Beside products in bfloat16, the steps between them are slow enough for XLA to be worth it.
    It compiles for each shape, and so all training batches have the same.
    """
    dtype = product_type(context.config.precision)
    if not context.dropout.training:
        return for_tagging(pieces, positions, bert, dtype)
    frozen = int(bert.layers * context.config.frozen_share)
    fused = tf.xla.experimental.jit_scope if dtype == tf.bfloat16 else nullcontext
    return transform(pieces, positions, bert, dtype, context.inner_dropout, frozen, fused)


def for_tagging(pieces: Tensor, positions: Tensor, bert: Bert, dtype: tf.DType) -> Tensor:
    R, L = tf.shape(pieces)[0], tf.shape(pieces)[1]
    rows = tf.maximum(1, PIECES_AT_ONCE // L)
    run = partial(transform, bert=bert, dtype=dtype)

    def body(part: Tensor, done: tf.TensorArray) -> tuple[Tensor, tf.TensorArray]:
        these = slice(part * rows, (part + 1) * rows)
        return part + 1, done.write(part, run(pieces[these], positions[these]))

    parts = tf.TensorArray(tf.float32, (R + rows - 1) // rows, infer_shape=False)
    _, done = while_loop(lambda part, _: part * rows < R, body, (0, parts))
    return tf.ensure_shape(done.concat(), [None, None, bert.size])
