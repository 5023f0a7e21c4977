"""Weights, and the products with them, in 8 bits.

The runtime's own quantiser gives all rows of a product's input one scale, which makes a text's
result depend on its batch. Here each row, a token or a word, has its own.
"""

from collections.abc import Collection, Mapping

import numpy as np
import onnx
from onnx.helper import make_node

from ner.exports.nodes import is_look_up, with_bodies
from ner.model.network import OUTPUT_LAYER

_ZERO, _STEPS = 128, 127  # inputs are unsigned and weights signed: only that pair has fast kernels
_FACTOR_STEPS = 63  # for weights in products, as a CPU without VNNI adds two products in 16 bits
_RUNTIMES_OWN = "com.microsoft"  # operators beyond the standard
_CONSTANTS: dict[str, np.ndarray] = {
    "int8/zero": np.array(_ZERO, np.uint8),
    "int8/step": np.array(1 / _STEPS, np.float32),
    "int8/tiny": np.array(1e-20, np.float32),
    "int8/last": np.array([-1]),
}


def quantize(
    model: onnx.ModelProto, weights: Mapping[str, np.ndarray], exempt: Collection[str]
) -> dict[str, np.ndarray]:
    """Rewrite the graph's products with weights, and its look-ups; returns its new weights."""
    matrices = {
        name
        for name, value in weights.items()
        if value.ndim == 2 and name not in exempt and name.split("/")[1] != OUTPUT_LAYER
    }
    graph, new = model.graph, {}
    model.opset_import.append(onnx.helper.make_opsetid(_RUNTIMES_OWN, 1))
    for body in with_bodies(graph):
        nodes = []
        for node in body.node:
            if node.op_type == "MatMul" and node.input[1] in matrices:
                name, rewritten = node.input[1], _product(*node.input, *node.output)
                parts = _in_bytes(weights[name], 0, _FACTOR_STEPS)
            elif is_look_up(node) and node.input[0] in matrices:
                name, rewritten = node.input[0], _look_up(*node.input, *node.output)
                parts = _in_bytes(weights[name], 1, _STEPS)
            else:
                nodes.append(node)
                continue
            new[f"{name}/bytes"], new[f"{name}/scales"] = parts
            nodes += rewritten
        del body.node[:]
        body.node.extend(nodes)

    used = {name for body in with_bodies(graph) for node in body.node for name in node.input}
    for each in [each for each in graph.input if each.name in matrices - used]:
        graph.input.remove(each)
    for name, value in new.items():
        kind = onnx.helper.np_dtype_to_tensor_dtype(value.dtype)
        graph.input.append(onnx.helper.make_tensor_value_info(name, kind, value.shape))
    for name in sorted(used & _CONSTANTS.keys()):
        graph.initializer.append(onnx.numpy_helper.from_array(_CONSTANTS[name], name))
    return {name: value for name, value in weights.items() if name not in matrices - used} | new


def _in_bytes(matrix: np.ndarray, axis: int, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Bytes, and a scale for each row or column: matrix ≈ bytes · scales."""
    scales = np.abs(matrix).max(axis, keepdims=True) / steps + _CONSTANTS["int8/tiny"]
    return np.rint(matrix / scales).astype(np.int8), scales


def _product(x: str, W: str, y: str) -> list[onnx.NodeProto]:
    """y = x W. Where several products have one x, the runtime quantises it only once."""
    factors = [f"{y}/bytes", f"{W}/bytes", "int8/step", f"{W}/scales", "int8/zero"]
    return [
        make_node("Abs", [x], [f"{y}/sizes"]),
        make_node("ReduceMax", [f"{y}/sizes", "int8/last"], [f"{y}/peaks"]),
        make_node("Max", [f"{y}/peaks", "int8/tiny"], [f"{y}/scales"]),
        make_node("Reciprocal", [f"{y}/scales"], [f"{y}/inverses"]),
        make_node("Mul", [x, f"{y}/inverses"], [f"{y}/scaled"]),  # each row now lies in [−1, 1]
        make_node("QuantizeLinear", [f"{y}/scaled", "int8/step", "int8/zero"], [f"{y}/bytes"]),
        make_node("MatMulIntegerToFloat", factors, [f"{y}/unscaled"], domain=_RUNTIMES_OWN),
        make_node("Mul", [f"{y}/unscaled", f"{y}/scales"], [y]),
    ]


def _look_up(table: str, ids: str, y: str) -> list[onnx.NodeProto]:
    """y = table[ids]"""
    return [
        make_node("Gather", [f"{table}/bytes", ids], [f"{y}/bytes"]),
        make_node("Gather", [f"{table}/scales", ids], [f"{y}/scales"]),
        make_node("Cast", [f"{y}/bytes"], [f"{y}/floats"], to=onnx.TensorProto.FLOAT),
        make_node("Mul", [f"{y}/floats", f"{y}/scales"], [y]),
    ]
