"""Small layers that the rest of the model is made of.

Axes, here and in the whole package: B sentences, T steps, D features, H hidden units, K tags, and
U distinct words of a batch.
"""

import itertools

from ner.model.backend import Tensor, tf

GROWING_AXES = "growing_axes"


def weights(
    name: str, shape: list[int], initializer: object = None, axes: tuple[str | None, ...] = ()
) -> Tensor:
    """A variable, by default Xavier-initialised.

    `axes` names those that are indexed by word, character, feature or tag, so that fine-tuning
    can carry each row over to a larger table.
    """
    variable = tf.get_variable(name, shape, initializer=initializer)
    if any(axes):
        tf.add_to_collection(GROWING_AXES, (variable.op.name, axes))
    return variable


def zeros(name: str, shape: list[int], axes: tuple[str | None, ...] = ()) -> Tensor:
    """A variable that starts at zero."""
    return weights(name, shape, tf.zeros_initializer(), axes)


def affine(inputs: Tensor, W: Tensor, b: Tensor = None) -> Tensor:
    """`x W + b` on the last axis."""
    if inputs.shape.rank == 2:
        return inputs @ W if b is None else tf.nn.bias_add(inputs @ W, b)
    outputs = affine(tf.reshape(inputs, [-1, W.shape[0]]), W, b)
    return tf.reshape(outputs, [*tf.unstack(tf.shape(inputs))[:-1], W.shape[1]])


def dense(
    inputs: Tensor, size: int, scope: str, axis: str | None = None, zero: bool = False
) -> Tensor:
    """`affine` with variables of its own."""
    with tf.variable_scope(scope):
        W, b = dense_weights(inputs.shape[-1], size, axis, zero)
        return affine(inputs, tf.cast(W, inputs.dtype), tf.cast(b, inputs.dtype))


def dense_weights(
    input_size: int, size: int, axis: str | None = None, zero: bool = False
) -> tuple[Tensor, Tensor]:
    W = (zeros if zero else weights)("W", [input_size, size], axes=(None, axis))
    return W, zeros("b", [size], axes=(axis,))


def layer_norm(inputs: Tensor, epsilon: float, scope: str) -> Tensor:
    """Centre each vector, scale it as `rms_norm` does, and add a learned bias."""
    centred = inputs - tf.reduce_mean(inputs, axis=-1, keepdims=True)
    with tf.variable_scope(scope):
        b = zeros("b", [inputs.shape[-1]])
    return rms_norm(centred, scope, epsilon) + b


def rms_norm(inputs: Tensor, scope: str, epsilon: float = 1e-6) -> Tensor:
    """Scale each vector to a root mean square of one, then by a learned gain."""
    with tf.variable_scope(scope):
        gain = weights("gain", [inputs.shape[-1]], tf.ones_initializer())
        mean_square = tf.reduce_mean(tf.square(inputs), axis=-1, keepdims=True)
        return inputs * tf.rsqrt(mean_square + epsilon) * gain


class Dropout:
    """Dropout whose draws depend on `seed` alone, so that a resumed run repeats them.

    Without a seed, as when tagging, it does nothing.
    """

    def __init__(self, seed: Tensor = None) -> None:
        self.training = seed is not None
        self._seed = seed
        self._uses = itertools.count()

    def active(self, rate: float) -> bool:
        """Whether anything is dropped at this rate."""
        return self.training and rate > 0

    def keep(self, shape: Tensor, rate: float) -> Tensor:
        """A boolean mask that is false with probability `rate`, to the nearest 1/256."""
        size = tf.reduce_prod(shape)
        seed = tf.stack([self._seed, next(self._uses)])
        # Random bits are the cost here, so each 32-bit draw serves four units.
        draws = tf.random.stateless_uniform([size // 4 + 1], seed, None, None, tf.int32)
        random_bytes = tf.reshape(tf.bitcast(draws, tf.uint8), [-1])[:size]
        return tf.reshape(random_bytes >= min(round(rate * 256), 255), shape)

    def __call__(self, inputs: Tensor, rate: float) -> Tensor:
        if not self.active(rate):
            return inputs
        with tf.name_scope("dropout"):
            scale = tf.cast(self.keep(tf.shape(inputs), rate), tf.float32) * (1 / (1 - rate))
            return inputs * scale
