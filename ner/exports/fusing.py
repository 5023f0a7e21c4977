"""Putting a pretrained transformer's dense layers in the form that the runtime fuses."""

import onnx
from onnx.helper import make_node

from ner.exports.nodes import drop_unused, with_bodies

_AFFINE = ("Reshape", "Add", "MatMul", "Reshape")  # from its output back to its input


def drop_reshapes(model: onnx.GraphProto) -> None:
    """Multiply [B, T, H] as it is, where TensorFlow's `affine` goes by way of [B·T, H].

    The runtime can then join a bias to the GELU after it, and quantise an input once for query,
    key and value.
    """
    for graph in with_bodies(model):
        makers = {node.output[0]: node for node in graph.node}
        for node in graph.node:
            chain = [node]
            while len(chain) < len(_AFFINE) and chain[-1].input and chain[-1].input[0] in makers:
                chain.append(makers[chain[-1].input[0]])
            if tuple(each.op_type for each in chain) == _AFFINE and "/bert/" in chain[2].input[1]:
                _, add, product, flattening = chain
                product.input[0] = flattening.input[0]
                node.CopyFrom(make_node("Identity", add.output, node.output))
                del graph.value_info[:]  # some ranks have changed
    drop_unused(model)
