"""Encoders put each token in context: features [B, T, D] → [B, T, H].

Whatever stands at padded steps, an encoder's output at the real ones must not depend on it.
"""

from collections.abc import Callable

from ner import machine
from ner.config import Config, look_up, reads
from ner.errors import SettingsError
from ner.model.attention import relative_bias, self_attention
from ner.model.backend import Tensor, tf
from ner.model.cells import CELLS, Cell, static_rnn
from ner.model.context import Context
from ner.model.layers import dense, dense_weights, rms_norm
from ner.model.tuned.loops import dynamic_rnn

DILATIONS = (1, 2, 4)
ATTENTION_SPAN = 256  # longer sentences attend in blocks, to keep time and memory linear


def _has_layers(config: Config) -> bool:
    return config.layers > 1


@reads()
def none(x: Tensor, context: Context) -> Tensor:
    return x


@reads("hidden_size", "layers", inner_dropout=_has_layers)
def window(x: Tensor, context: Context) -> Tensor:
    """A feed-forward network; its only context is the window in its features."""
    for layer in range(context.config.layers):
        x = context.inner_dropout(x) if layer else x
        x = tf.nn.relu(dense(x, context.config.hidden_size, f"layer_{layer}"))
    return x


@reads("cell", "bidirectional", "hidden_size", "layers", inner_dropout=_has_layers)
def recurrent(x: Tensor, context: Context) -> Tensor:
    """Layers of RNN, GRU or LSTM cells, in one direction or both."""
    config = context.config
    directions = ("forward", "backward") if config.bidirectional else ("forward",)
    for layer in range(config.layers):
        x = context.inner_dropout(x) if layer else x
        cell = look_up("cell", config.cell, CELLS)(x.shape[-1], config.hidden_size)
        outputs = []
        for direction in directions:
            with tf.variable_scope(f"layer_{layer}/{direction}") as scope:
                context.cells[scope.name] = cell, x
                outputs.append(_unroll(cell, x, direction == "backward", context))
        x = tf.concat(outputs, axis=-1)
    return x


def _unroll(cell: Cell, x: Tensor, backward: bool, context: Context) -> Tensor:
    """The textbook's graph if it was asked for; else the same result, sooner."""
    if context.static_steps:
        return static_rnn(cell, x, context.lengths, backward, context.static_steps)
    training = context.dropout.training
    lanes = machine.lanes() // (1 + context.config.bidirectional) if training else 1
    return dynamic_rnn(cell, context.by_word(x), context.lengths, backward, training, lanes)


def _neighbours(context: Context, dilation: int) -> Tensor:
    """[B·T, 3]: each token's number, from 1, between those `dilation` steps away; 0 for none."""
    B, T = tf.unstack(tf.shape(context.mask))
    steps = tf.range(T)[:, None] + [-dilation, 0, dilation]
    is_real = (steps >= 0) & (steps < context.lengths[:, None, None])
    return tf.reshape(tf.where_v2(is_real, 1 + T * tf.range(B)[:, None, None] + steps, 0), [-1, 3])


def _convolutions(x: Tensor, context: Context, layers: list[tuple[str, int]]) -> Tensor:
    """Residual convolutions, each with its scope and dilation, over a token and two neighbours."""
    H, shape = x.shape[-1], tf.shape(x)
    x = tf.reshape(x, [-1, H])
    for scope, dilation in layers:
        with tf.variable_scope(scope, reuse=tf.AUTO_REUSE):
            rows = tf.pad(rms_norm(x, "norm"), [[1, 0], [0, 0]])
            taps = tf.reshape(tf.gather(rows, _neighbours(context, dilation)), [-1, 3 * H])
            matches = tf.nn.relu(dense(taps, H, "filters"))
            x += context.inner_dropout(dense(matches, H, "output"))
    return tf.reshape(rms_norm(x, "norm"), [shape[0], shape[1], H])


def _to_hidden_size(x: Tensor, context: Context) -> Tensor:
    """Residual layers keep their width, so the features must have it first."""
    D, H = x.shape[-1], context.config.hidden_size
    with tf.variable_scope("input"):
        return x if D == H else context.by_word(x).affine(*dense_weights(D, H)).tensor


@reads("hidden_size", "layers", "inner_dropout")
def cnn(x: Tensor, context: Context) -> Tensor:
    """Stacked convolutions; each layer sees one more token on either side."""
    layers = [(f"layer_{layer}", 1) for layer in range(context.config.layers)]
    return _convolutions(_to_hidden_size(x, context), context, layers)


@reads("hidden_size", "layers", "inner_dropout")
def idcnn(x: Tensor, context: Context) -> Tensor:
    """One block of ever more dilated convolutions, applied `layers` times with the same weights."""
    block = [(f"dilation_{dilation}", dilation) for dilation in DILATIONS]
    return _convolutions(_to_hidden_size(x, context), context, block * context.config.layers)


@reads("hidden_size", "layers", "heads", "inner_dropout")
def transformer(x: Tensor, context: Context) -> Tensor:
    """Layers of self-attention and a feed-forward network, each normalised on its way in."""
    config, H = context.config, context.config.hidden_size
    if H % config.heads:
        raise SettingsError("--hidden-size must be a multiple of --heads")
    B, T = tf.unstack(tf.shape(context.mask))
    span = tf.minimum(T, ATTENTION_SPAN)
    to_whole_blocks = [[0, 0], [0, -T % span]]
    mask = tf.reshape(tf.pad(context.mask, to_whole_blocks), [-1, span])
    x = tf.reshape(tf.pad(_to_hidden_size(x, context), [*to_whole_blocks, [0, 0]]), [-1, span, H])
    for layer in range(config.layers):
        with tf.variable_scope(f"layer_{layer}"):
            bias = relative_bias(config.heads, span) + tf.where_v2(mask, 0.0, -1e9)[:, None, None]
            x += context.inner_dropout(self_attention(rms_norm(x, "norm_1"), bias, config.heads))
            hidden = tf.nn.relu(dense(rms_norm(x, "norm_2"), 2 * H, "expand"))
            x += context.inner_dropout(dense(hidden, H, "contract"))
    return tf.reshape(rms_norm(x, "norm"), [B, -1, H])[:, :T]


ENCODERS: dict[str, Callable[[Tensor, Context], Tensor]] = {
    "none": none,
    "window": window,
    "recurrent": recurrent,
    "cnn": cnn,
    "idcnn": idcnn,
    "transformer": transformer,
}
