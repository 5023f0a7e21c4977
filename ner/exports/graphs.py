"""A tagger's own graph, built once more for conversion.

Its variables are placeholders here, so that the converter never copies a weight. They join the
ONNX graph afterwards, as references into a safetensors file.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import onnx
from safetensors.numpy import save

from ner.exports.converting import to_onnx
from ner.exports.quantizing import quantize
from ner.exports.runner import MAIN, SEQUELS, WEIGHTS, Graphs
from ner.features.bert.feature import Transformer
from ner.features.featurizer import Featurizer
from ner.model import bert
from ner.model.backend import Tensor, new_graph, tf, while_loop
from ner.model.context import Context
from ner.model.features import Arrays, add_feature
from ner.model.lattice import Lattice
from ner.model.layers import Dropout
from ner.model.network import Network
from ner.model.outputs import Outputs
from ner.model.runner import SCOPE, SessionRunner
from ner.tagger import Tagger

Weights = Mapping[str, np.ndarray]


class Conversion:
    """A model with these weights, converted to ONNX."""

    def __init__(self, featurizer: Featurizer, weights: Weights, for_int8: bool = False) -> None:
        shapes = featurizer.featurize([]).shapes()
        features = [
            _Rows(each.bert, apart=for_int8) if isinstance(each, Transformer) else each
            for each in featurizer.features
        ]
        with _graph():
            variables = {name: _input(name, w.dtype, w.shape) for name, w in weights.items()}
            with tf.variable_scope("", custom_getter=lambda name, **_: variables[name]):
                network = Network(replace(featurizer, features=features), shapes, SCOPE, Dropout())
            results = {"path": tf.identity(Outputs(network, lambda tensor: tensor).path)}
            for name, part in network.decoder.lattice._asdict().items():
                results[f"lattice_{name}"] = tf.identity(part)
        self._main, self._weights = to_onnx(results), weights
        self._sequels = {file: _sequel(network, results, names) for file, names in SEQUELS.items()}
        shown = {output: tensor.op.name for output, tensor in network.context.shown.items()}
        self._shown = {output: name for output, name in shown.items() if name in variables}

    def graphs(self, int8: bool = False) -> Graphs:
        main, weights = deepcopy(self._main), self._weights
        if int8:
            weights = quantize(main.graph, weights, exempt=self._shown.values())
        files, models = {WEIGHTS: _attach(main.graph, weights)}, {MAIN: main} | self._sequels
        files |= {file: model.SerializeToString() for file, model in models.items()}
        outputs = {each.name: file for file, model in models.items() for each in model.graph.output}
        return Graphs(files, outputs, self._shown)


def in_float32(tagger: Tagger) -> Tagger:
    """The same tagger on TensorFlow, with the arithmetic that its conversion has."""
    config, featurizer = tagger.config, tagger.featurizer
    if not featurizer.feature(Transformer) or bert.product_type(config.precision) == tf.float32:
        return tagger
    featurizer = replace(featurizer, config=replace(config, precision="float32"))
    return Tagger(featurizer, SessionRunner.build(featurizer, tagger.weights()))


@contextmanager
def _graph() -> Iterator[None]:
    with new_graph(), tf.name_scope("graph"):  # which keeps the plain names free for the outputs
        yield


def _input(name: str, dtype: object, shape: Sequence[int | None]) -> Tensor:
    with tf.name_scope(None):
        return tf.placeholder(dtype, shape, name)


def _sequel(network: Network, results: dict[str, Tensor], names: list[str]) -> onnx.ModelProto:
    with _graph():
        given = {name: _input(name, x.dtype, x.shape) for name, x in results.items()}
        parts = (given[f"lattice_{name}"] for name in Lattice._fields)
        stand_ins = dict(zip(network.decoder.lattice, parts, strict=True))
        outputs = Outputs(network, stand_ins.__getitem__)
        outputs.path = given["path"]
        tensors = {name: tf.identity(outputs.add(name)) for name in names}
    return to_onnx(tensors)


def _attach(graph: onnx.GraphProto, weights: Weights) -> bytes:
    """Make these inputs constant; returns the safetensors file that the graph now points into."""
    content = save({name: np.ascontiguousarray(value) for name, value in weights.items()})
    start = 8 + int.from_bytes(content[:8], "little")  # the header's length, then the header
    header = json.loads(content[8:start])
    for each in [each for each in graph.input if each.name in weights]:
        value, (first, stop) = weights[each.name], header[each.name]["data_offsets"]
        tensor = graph.initializer.add(name=each.name, dims=value.shape)
        tensor.data_type = onnx.helper.np_dtype_to_tensor_dtype(value.dtype)
        tensor.data_location = onnx.TensorProto.EXTERNAL
        place = {"location": WEIGHTS, "offset": start + first, "length": stop - first}
        for key, entry in place.items():
            tensor.external_data.add(key=key, value=str(entry))
        graph.input.remove(each)
    return content


@dataclass(frozen=True)
class _Rows(Transformer):
    """A pretrained transformer in float32, which reads a row at a time.

    In int8, the last digits in which a passage's neighbours change its sums would grow by rounding
    until tags change. So each passage is then read `apart`, and always meets the same arithmetic.
    """

    apart: bool = False


@add_feature.register
def _first_pieces(feature: _Rows, arrays: Arrays, context: Context) -> Tensor:
    model, H = feature.bert, feature.bert.size
    R, L = tf.unstack(tf.shape(arrays["pieces"]))

    def transform(pieces: Tensor, positions: Tensor) -> Tensor:  # [n] → [n, H]
        x, layers = bert.embed(pieces[None], positions[None], model), range(model.layers)
        return bert.transform(x, positions[None], layers, model, tf.float32)[0]

    def by_passage(pieces: Tensor, positions: Tensor) -> Tensor:
        passages = tf.cumsum(tf.cast(tf.equal(positions, 0), tf.int32))  # counted from 1
        count = tf.reduce_sum(tf.cast(tf.equal(positions, 1), tf.int32))  # padding has only zeros

        def add(n: Tensor, done: Tensor) -> tuple[Tensor, Tensor]:
            places = tf.where(tf.equal(passages, n + 1))[:, 0]
            states = transform(tf.gather(pieces, places), tf.gather(positions, places))
            return n + 1, tf.concat([done, states], axis=0)

        shapes = tf.TensorShape([]), tf.TensorShape([None, H])
        done = while_loop(lambda n, _: n < count, add, (0, tf.zeros([0, H])), shapes)[1]
        return tf.concat([done, tf.zeros([L - tf.shape(done)[0], H])], axis=0)

    def add_row(r: Tensor, rows: tf.TensorArray) -> tuple[Tensor, tf.TensorArray]:
        row = tf.gather(arrays["pieces"], r), tf.gather(arrays["positions"], r)
        return r + 1, rows.write(r, (by_passage if feature.apart else transform)(*row))

    with tf.variable_scope("bert"):
        rows = tf.TensorArray(tf.float32, R, element_shape=[None, H])
        rows = while_loop(lambda r, _: r < R, add_row, (0, rows))[1]
    return tf.gather_nd(rows.stack(), arrays["slots"])
