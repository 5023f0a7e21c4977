"""Finding one's way about an ONNX graph."""

from collections.abc import Iterable, Iterator

import onnx


def with_bodies(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    """A graph, and then the bodies of its loops at any depth."""
    yield graph
    for node in graph.node:
        yield from _bodies(node)


def _bodies(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    for attribute in node.attribute:
        if attribute.HasField("g"):
            yield from with_bodies(attribute.g)


def readers(node: onnx.NodeProto) -> list[onnx.NodeProto]:
    """A node, and those inside it if it is a loop: they too may read what stands around it."""
    return [node, *(inner for body in _bodies(node) for inner in body.node)]


def read_by(nodes: Iterable[onnx.NodeProto]) -> set[str]:
    return {name for node in nodes for reader in readers(node) for name in reader.input}


def is_look_up(node: onnx.NodeProto) -> bool:
    return node.op_type == "Gather" and all(attribute.i == 0 for attribute in node.attribute)


def drop_unused(graph: onnx.GraphProto) -> None:
    """Remove the nodes and constants that no output needs."""
    needed = {output.name for output in graph.output}
    for n, node in reversed(list(enumerate(graph.node))):
        if needed.isdisjoint(node.output):
            del graph.node[n]
            continue
        for body in _bodies(node):
            drop_unused(body)
        needed |= read_by([node])
    for n, constant in reversed(list(enumerate(graph.initializer))):
        if constant.name not in needed:
            del graph.initializer[n]
