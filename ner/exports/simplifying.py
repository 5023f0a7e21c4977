"""Rewriting a converted graph to compute the same with less work."""

from collections.abc import Collection, Mapping

import numpy as np
import onnx
from onnx.helper import make_node, make_tensor_value_info
from onnx.numpy_helper import from_array, to_array

from ner.exports.nodes import drop_unused, read_by, with_bodies

_NO_END = 2**31 - 1  # a slice that stops here or later goes to the end of its axis


def simplify(model: onnx.GraphProto) -> None:
    """Spare the copy that `x[:, None]` makes, and spell a norm so that the runtime fuses it."""
    constants = {each.name: each for graph in with_bodies(model) for each in graph.initializer}
    for graph in with_bodies(model):
        products, reciprocals = (_made_by(graph, kind) for kind in ("Mul", "Reciprocal"))
        for node in graph.node:
            if node.op_type == "Slice" and _takes_all(node, constants):
                node.CopyFrom(make_node("Identity", node.input[:1], node.output))
            elif node.op_type == "Mul" and node.input[1] in reciprocals:
                node.op_type, node.input[1] = "Div", reciprocals[node.input[1]].input[0]
            elif node.op_type == "ReduceMean" and node.input[0] in products:
                _as_power(products[node.input[0]], graph)
    drop_unused(model)


def _made_by(graph: onnx.GraphProto, kind: str) -> dict[str, onnx.NodeProto]:
    return {node.output[0]: node for node in graph.node if node.op_type == kind}


def _takes_all(node: onnx.NodeProto, constants: Mapping[str, onnx.TensorProto]) -> bool:
    if not all(name in constants for name in node.input[1:]):
        return False
    starts, ends, *axes_and_steps = (to_array(constants[name]) for name in node.input[1:])
    steps_of_one = all((steps == 1).all() for steps in axes_and_steps[1:])
    return bool(steps_of_one and (starts == 0).all() and (ends >= _NO_END).all())


def _as_power(product: onnx.NodeProto, graph: onnx.GraphProto) -> None:
    if product.input[0] == product.input[1]:
        product.op_type, product.input[1] = "Pow", f"{product.output[0]}/two"
        graph.initializer.append(from_array(np.array(2, np.float32), product.input[1]))


def cut_weights(graph: onnx.GraphProto, weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Give the graph each block of rows that it would cut from a matrix as a weight of its own."""
    constants, blocks = {each.name: each for each in graph.initializer}, {}
    for node in [node for node in graph.node if node.op_type == "Split"]:
        if node.input[0] not in weights or node.input[-1] not in constants:
            continue
        (axis,) = (attribute.i for attribute in node.attribute if attribute.name == "axis")
        ends = np.cumsum(to_array(constants[node.input[1]]))
        names = {old: f"{node.input[0]}/{n}" for n, old in enumerate(node.output)}
        parts = np.split(weights[node.input[0]], ends[:-1], axis)
        blocks |= dict(zip(names.values(), parts, strict=True))
        for reader in (reader for body in with_bodies(graph) for reader in body.node):
            reader.input[:] = [names.get(name, name) for name in reader.input]
    drop_unused(graph)
    for name, block in blocks.items():
        graph.input.append(make_tensor_value_info(name, onnx.TensorProto.FLOAT, block.shape))
    unused = {name.rpartition("/")[0] for name in blocks} - read_by(graph.node)
    for each in [each for each in graph.input if each.name in unused]:
        graph.input.remove(each)
    return {name: value for name, value in weights.items() if name not in unused} | blocks


def add_in_products(model: onnx.GraphProto, matrices: Collection[str]) -> None:
    """Make `x + h W` one operation, for these `matrices` W, which must only meet other matrices."""
    cuts = [node for node in model.node if node.op_type == "Split" and node.input[0] in matrices]
    matrices = {*matrices, *(block for node in cuts for block in node.output)}
    for graph in with_bodies(model):
        products = {y: n for y, n in _made_by(graph, "MatMul").items() if n.input[1] in matrices}
        for node in graph.node:
            if node.op_type == "Add" and (product := products.get(node.input[1])):
                node.CopyFrom(make_node("Gemm", [*product.input, node.input[0]], node.output))
    drop_unused(model)
