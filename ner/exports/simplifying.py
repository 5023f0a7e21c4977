"""Rewriting a converted graph to compute the same with less work."""

from collections.abc import Collection, Mapping

import numpy as np
import onnx
from onnx.helper import make_node, make_tensor_value_info
from onnx.numpy_helper import from_array, to_array

from ner.exports.nodes import drop_unused, read_by, with_bodies

_NO_END = 10**9  # where the converter stops a slice that goes to the end of its axis

Constants = Mapping[str, onnx.TensorProto]


def simplify(model: onnx.GraphProto) -> None:
    """Spare the copy in `x[:, None]`, spell norms so that the runtime fuses them, count loops."""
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
        for loop in [node for node in graph.node if node.op_type == "Loop"]:
            _count(loop, graph, constants)
    drop_unused(model)


def _made_by(graph: onnx.GraphProto, kind: str) -> dict[str, onnx.NodeProto]:
    return {node.output[0]: node for node in graph.node if node.op_type == kind}


def _takes_all(node: onnx.NodeProto, constants: Constants) -> bool:
    if not all(name in constants for name in node.input[1:]):
        return False
    starts, ends, *axes_and_steps = (to_array(constants[name]) for name in node.input[1:])
    steps_of_one = all((steps == 1).all() for steps in axes_and_steps[1:])
    return bool(steps_of_one and (starts == 0).all() and (ends >= _NO_END).all())


def _as_power(product: onnx.NodeProto, graph: onnx.GraphProto) -> None:
    if product.input[0] == product.input[1]:
        product.op_type, product.input[1] = "Pow", f"{product.output[0]}/two"
        graph.initializer.append(from_array(np.array(2, np.float32), product.input[1]))


def _count(loop: onnx.NodeProto, graph: onnx.GraphProto, constants: Constants) -> None:
    """Leave `for t in range(n)` to the runtime, in place of a state, a sum and a comparison."""
    body = onnx.helper.get_node_attr_value(loop, "body")
    (step, goes_on, *states), results = ([x.name for x in xs] for xs in (body.input, body.output))
    following, n = getattr(_made_by(body, "Less").get(results[0]), "input", ("", ""))
    t, one = getattr(_made_by(body, "Add").get(following), "input", ("", ""))
    if t not in states or n in {*states, *(name for node in body.node for name in node.output)}:
        return
    k, used = states.index(t), read_by(graph.node) | {each.name for each in graph.output}
    start, stride = (
        to_array(constants[name]).tolist() if name in constants else None
        for name in (loop.input[k + 2], one)
    )
    counts = results[k + 1] == following and (start, stride) == (0, 1)
    if not counts or loop.input[0] or loop.output[k] in used:
        return

    for node in body.node:
        if node.op_type == "Gather" and node.input[1] == t:
            node.input[1] = step
    kind = body.input[k + 2].type.tensor_type.elem_type
    body.node.insert(0, make_node("Cast", [step], [t], to=kind))
    del loop.input[k + 2], loop.output[k], body.input[k + 2], body.output[k + 1]
    body.output[0].name, loop.input[0] = goes_on, f"{step}/count"
    count = make_node("Cast", [n], loop.input[:1], to=onnx.TensorProto.INT64)
    graph.node.insert(list(graph.node).index(loop), count)


def cut_weights(graph: onnx.GraphProto, weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Give the graph each block of rows that it would cut from a matrix as a weight of its own."""
    constants = {each.name: each for each in graph.initializer}
    blocks: dict[str, np.ndarray] = {}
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
