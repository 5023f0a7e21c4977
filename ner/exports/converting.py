"""From a TensorFlow graph to an ONNX graph by tf2onnx, with what that library needs around it."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import onnx

from ner.exports.nodes import with_bodies
from ner.exports.simplifying import simplify
from ner.model.backend import Tensor, tf

OPSET = 18
IR_VERSION = 8  # the oldest that has this opset, so that older runtimes can read the file
# Left to itself, the converter takes logarithms in float32, gets the remainder of a negative number
# wrong, chooses by multiplying, which spreads a NaN, and compares integers as floats.
_DIRECT = {"Log": "Log", "FloorMod": "Mod", "SelectV2": "Where", "Less": "Less"}


def to_onnx(outputs: Mapping[str, Tensor]) -> onnx.ModelProto:
    """All that these tensors need. Placeholders become inputs of the same names."""
    graph = next(iter(outputs.values())).graph
    ends = [tensor.op.name for tensor in outputs.values()]
    with _quiet():
        from tf2onnx import optimizer, tfonnx

        definition = tf.graph_util.extract_sub_graph(graph.as_graph_def(add_shapes=True), ends)
        inputs = [node.name for node in definition.node if node.op == "Placeholder"]
        names = {f"{name}:0": name.removeprefix("graph/") for name in inputs}
        names |= {tensor.name: name for name, tensor in outputs.items()}
        for number, function in enumerate(definition.library.function):
            _set_apart(function, f"f{number}_")
        with tf.Graph().as_default() as copy:
            tf.import_graph_def(definition, name="")
            converted = tfonnx.process_tf_graph(
                copy,
                opset=OPSET,
                input_names=[f"{name}:0" for name in inputs],
                output_names=[tensor.name for tensor in outputs.values()],
                tensors_to_rename=names,
                custom_op_handlers={op: (_as_it_is, [same]) for op, same in _DIRECT.items()},
            )
        # Its other passes are slow, some fail on loops, and the runtime has its own.
        passes = {
            "constants": optimizer.ConstFoldOptimizer,
            "identities": optimizer.IdentityOptimizer,
        }
        model = optimizer.optimize_graph(converted, False, passes).make_model("")
    _hoist_invariants(model.graph)
    simplify(model.graph)
    model.ir_version = IR_VERSION
    return model


def _as_it_is(graph: object, node: object, *_: object) -> object:
    return node


def _set_apart(function: Tensor, prefix: str) -> None:
    """Rename all that is in a loop's body. In ONNX it would clash with the names around it."""

    def renamed(name: str) -> str:
        return f"^{prefix}{name[1:]}" if name.startswith("^") else prefix + name

    for argument in function.signature.input_arg:
        argument.name = renamed(argument.name)
    for node in function.node_def:
        node.name = renamed(node.name)
        node.input[:] = map(renamed, list(node.input))
    for results in (function.ret, function.control_ret):
        results.update({key: renamed(name) for key, name in results.items()})


def _hoist_invariants(model: onnx.GraphProto) -> None:
    """Let a loop read what it never changes from outside, instead of passing it from step to step.

    Only so does the runtime see that weights are constant, and arrange them for speed.
    """
    for graph in with_bodies(model):
        for loop in [node for node in graph.node if node.op_type == "Loop"]:
            body = onnx.helper.get_node_attr_value(loop, "body")
            used = {name for each in with_bodies(graph) for n in each.node for name in n.input}
            used |= {output.name for output in graph.output}
            # A loop takes a count and a condition, then its states; its body gives the condition.
            for state in reversed(range(len(loop.input) - 2)):
                inner = body.input[state + 2].name
                if body.output[state + 1].name != inner or loop.output[state] in used:
                    continue
                for node in (node for each in with_bodies(body) for node in each.node):
                    node.input[:] = [loop.input[state + 2] if n == inner else n for n in node.input]
                del loop.input[state + 2], loop.output[state]
                del body.input[state + 2], body.output[state + 1]


@contextmanager
def _quiet() -> Iterator[None]:
    """The converter talks much, and to the root logger, which would then set itself up for good."""
    loggers = [logging.getLogger("tf2onnx"), tf.get_logger()]
    levels, nowhere = [logger.level for logger in loggers], logging.NullHandler()
    logging.root.addHandler(nowhere)
    logging.root.addFilter(_is_not_the_converters)
    for logger in loggers:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logging.root.removeHandler(nowhere)
        logging.root.removeFilter(_is_not_the_converters)
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


def _is_not_the_converters(record: logging.LogRecord) -> bool:
    return "tf2onnx" not in record.pathname
