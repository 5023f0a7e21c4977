"""A tagger's own graph, built once more for conversion.

Its variables are placeholders here, so that the converter never copies a weight. They join the
ONNX graph afterwards, as references into a safetensors file.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace

import numpy as np
import onnx
from safetensors.numpy import save

from ner.exports.converting import to_onnx
from ner.exports.fusing import drop_reshapes
from ner.exports.nodes import read_by
from ner.exports.passages import ByLength
from ner.exports.quantizing import quantize
from ner.exports.runner import MAIN, SEQUELS, WEIGHTS, WORDS, Graphs
from ner.exports.simplifying import add_in_products, cut_weights
from ner.exports.words import split_off_words
from ner.features.bert.feature import Transformer
from ner.features.featurizer import Featurizer
from ner.model.backend import Tensor, new_graph, tf
from ner.model.lattice import Lattice
from ner.model.layers import Dropout
from ner.model.network import Network
from ner.model.outputs import Outputs
from ner.model.runner import SCOPE, SessionRunner
from ner.tagger import Tagger

Weights = Mapping[str, np.ndarray]


class Conversion:
    """A model with these weights, converted to ONNX."""

    def __init__(self, featurizer: Featurizer, weights: Weights) -> None:
        examples = featurizer.featurize([])
        shapes, self._of_words = examples.shapes(), list(examples.per_word)
        features = [
            ByLength(each.bert) if isinstance(each, Transformer) else each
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
        drop_reshapes(self._main.graph)
        self._sequels = {file: _sequel(network, results, names) for file, names in SEQUELS.items()}
        self._cells = tuple(network.context.cells)  # their scopes
        shown = {output: tensor.op.name for output, tensor in network.context.shown.items()}
        self._shown = {output: name for output, name in shown.items() if name in variables}

    def graphs(self, int8: bool = False) -> Graphs:
        main, weights = deepcopy(self._main), self._weights
        weights = cut_weights(main.graph, weights) if int8 else weights
        of_cells = {name for name in weights if name.startswith(self._cells)}
        if int8:  # a step's products are too small to repay the scaling
            in_steps = of_cells & read_by(n for n in main.graph.node if n.op_type == "Loop")
            weights = quantize(main, weights, exempt={*self._shown.values(), *in_steps})
        add_in_products(main.graph, of_cells)
        models = {MAIN: main}
        if words := split_off_words(main, self._of_words, weights):
            models[WORDS] = words
        files = {WEIGHTS: _attach([model.graph for model in models.values()], weights)}
        models |= self._sequels
        files |= {file: model.SerializeToString() for file, model in models.items()}
        outputs = {each.name: file for file, model in models.items() for each in model.graph.output}
        return Graphs(files, outputs, self._shown)


def in_float32(tagger: Tagger) -> Tagger:
    """The same tagger on TensorFlow, with the arithmetic that its conversion has."""
    config, featurizer = tagger.config, tagger.featurizer
    if not featurizer.feature(Transformer) or config.precision != "bfloat16":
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


def _attach(graphs: list[onnx.GraphProto], weights: Weights) -> bytes:
    """Make these inputs constant; returns the safetensors file that the graphs now point into."""
    content = save({name: np.ascontiguousarray(value) for name, value in weights.items()})
    start = 8 + int.from_bytes(content[:8], "little")  # the header's length, then the header
    header = json.loads(content[8:start])
    for graph, each in [(g, each) for g in graphs for each in g.input if each.name in weights]:
        value, (first, stop) = weights[each.name], header[each.name]["data_offsets"]
        tensor = graph.initializer.add(name=each.name, dims=value.shape)
        tensor.data_type = onnx.helper.np_dtype_to_tensor_dtype(value.dtype)
        tensor.data_location = onnx.TensorProto.EXTERNAL
        place = {"location": WEIGHTS, "offset": start + first, "length": stop - first}
        for key, entry in place.items():
            tensor.external_data.add(key=key, value=str(entry))
        graph.input.remove(each)
    return content
