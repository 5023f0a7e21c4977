"""Every use of TensorFlow's private names. Should one go, we lose speed or memory and no more."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any


def planned_run(session: Any, feed: Sequence[str], fetch: list, target: list) -> Callable | None:
    """A function from the fed arrays to the fetched ones, which spares `run` its planning."""
    try:
        from tensorflow.core.protobuf.config_pb2 import CallableOptions

        options = CallableOptions(feed=feed, fetch=fetch, target=target)
        plan: Callable = session._make_callable_from_options(options)
    except ImportError, AttributeError:
        return None
    return plan


def classic_loop() -> Callable | None:
    """TensorFlow 1's own `while_loop`, which has no gradient here.

    Today's passes every tensor that its body reads from step to step, at three operations each.
    """
    try:
        from tensorflow.compat.v1 import name_scope
        from tensorflow.python.ops.control_flow_ops import WhileContext
    except ImportError:
        return None

    def loop(condition: Callable, body: Callable, start: tuple) -> Any:
        context = WhileContext(parallel_iterations=1, back_prop=False)
        with name_scope("while"):
            return context.BuildLoop(condition, body, start, None, True)

    return loop


def forget_custom_gradients(graph: Any) -> None:
    """`tf.custom_gradient` files its closures in a global registry, where they pin the graph."""
    with suppress(ImportError, AttributeError):
        from tensorflow.python.framework import ops

        for operation in graph.get_operations():
            if operation.type == "IdentityN" and "_gradient_op_type" in operation.node_def.attr:
                name = operation.get_attr("_gradient_op_type").decode()
                ops._gradient_registry._registry.pop(name, None)
