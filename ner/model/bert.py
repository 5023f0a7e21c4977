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
from ner.model.layers import dense, layer_norm, zeros
from ner.model.tuned.memory import remembered

LARGE_BATCH = 1024  # pieces


def product_type(precision: str, training: bool) -> tf.DType:
    """The type of the matrix products: "auto" is bfloat16 in training, on a CPU that has it.

    Not in tagging: neighbours in a batch change the last digits of a passage's sums, and rounding
    to bfloat16 in every layer magnifies that until tags change.
    """
    if precision != "auto":
        return tf.as_dtype(precision)
    return tf.bfloat16 if training and _bfloat16_is_faster() else tf.float32


def _bfloat16_is_faster() -> bool:
    cpu = Path("/proc/cpuinfo")
    native = cpu.exists() and "_bf16" in cpu.read_text()
    return native and not tf.config.list_physical_devices("GPU")


def embed(pieces: Tensor, positions: Tensor, bert: Bert) -> Tensor:
    """[R, L] ids → [R, L, H]."""
    # The pieces' table stays as it is: tuning it is slow, and parts seen words from unseen.
    x = tf.stop_gradient(tf.gather(zeros("pieces", [bert.n_pieces, bert.size]), pieces))
    x += tf.gather(zeros("positions", [bert.n_positions, bert.size]), positions)
    return layer_norm(x, bert.epsilon, "norm")


def passage_bias(positions: Tensor) -> Tensor:
    """[R, 1, L, L]: what keeps attention within each passage of a row."""
    passages = tf.cumsum(tf.cast(tf.equal(positions, 0), tf.int32), axis=1)
    return tf.where_v2(tf.equal(passages[:, None, :, None], passages[:, None, None]), 0.0, -1e9)


def transform(
    x: Tensor,
    bias: Tensor,
    layers: range,
    bert: Bert,
    dtype: tf.DType,
    dropout: Callable[[Tensor], Tensor] = lambda x: x,
    fused: Callable[[], AbstractContextManager] = nullcontext,
) -> Tensor:
    """These layers on [R, L, H]. Sums and norms stay float32; what is `fused` makes one kernel."""

    def add_and_norm(x: Tensor, update: Tensor, scope: str) -> tuple[Tensor, Tensor]:
        with fused():
            x = layer_norm(x + dropout(tf.cast(update, tf.float32)), bert.epsilon, scope)
            return x, tf.cast(x, dtype)

    narrow = tf.cast(x, dtype)
    for layer in layers:
        with tf.variable_scope(f"layer_{layer}", initializer=tf.zeros_initializer()):
            attended = self_attention(narrow, bias, bert.heads, fused)
            x, narrow = add_and_norm(x, attended, "norm_1")
            hidden = dense(narrow, bert.inner_size, "expand")
            with fused():
                hidden = tf.cast(_gelu(tf.cast(hidden, tf.float32)), dtype)
            x, narrow = add_and_norm(x, dense(hidden, bert.size, "contract"), "norm_2")
    return x


def _gelu(x: Tensor) -> Tensor:
    return 0.5 * x * (1 + tf.math.erf(x / 2**0.5))


def encode(pieces: Tensor, positions: Tensor, bert: Bert, context: Context) -> Tensor:
    dtype = product_type(context.config.precision, context.dropout.training)
    if context.dropout.training:
        return for_training(pieces, positions, bert, dtype, context)
    return for_tagging(pieces, positions, bert, dtype)


def for_training(
    pieces: Tensor, positions: Tensor, bert: Bert, dtype: tf.DType, context: Context
) -> Tensor:
    """No gradient reaches the frozen layers, which spares two thirds of their cost.

    Small batches are those of a small corpus, which takes many epochs. There the frozen layers get
    no dropout, so that they need see each row only once. With large batches in bfloat16, XLA pays
    for the steps between the products; it compiles for each shape, and so all have the same.
    """
    frozen = int(bert.layers * context.config.frozen_share)
    is_large, dropout = pieces.shape.num_elements() >= LARGE_BATCH, context.inner_dropout
    fused = tf.xla.experimental.jit_scope if is_large and dtype == tf.bfloat16 else nullcontext
    run = partial(transform, bias=passage_bias(positions), bert=bert, dtype=dtype, fused=fused)
    lower, upper = range(frozen), range(frozen, bert.layers)
    if frozen and not is_large:
        rows, shape = tf.concat([pieces, positions], axis=1), [pieces.shape[1], bert.size]
        x = remembered(lambda: run(embed(pieces, positions, bert), layers=lower), rows, shape)
    else:
        x = run(dropout(embed(pieces, positions, bert)), layers=lower, dropout=dropout)
    return run(tf.stop_gradient(x) if frozen else x, layers=upper, dropout=dropout)


def for_tagging(pieces: Tensor, positions: Tensor, bert: Bert, dtype: tf.DType) -> Tensor:
    R, L = tf.shape(pieces)[0], tf.shape(pieces)[1]
    rows = tf.maximum(1, PIECES_AT_ONCE // L)

    def body(part: Tensor, done: tf.TensorArray) -> tuple[Tensor, tf.TensorArray]:
        these = slice(part * rows, (part + 1) * rows)
        x = embed(pieces[these], positions[these], bert)
        x = transform(x, passage_bias(positions[these]), range(bert.layers), bert, dtype)
        return part + 1, done.write(part, x)

    parts = tf.TensorArray(tf.float32, (R + rows - 1) // rows, infer_shape=False)
    _, done = while_loop(lambda part, _: part * rows < R, body, (0, parts))
    return tf.ensure_shape(done.concat(), [None, None, bert.size])
