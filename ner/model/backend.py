"""TensorFlow's 1.x interface, imported quietly, and sessions that keep to themselves."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np


@contextmanager
def _silenced_stderr() -> Iterator[None]:
    """TensorFlow's C++ greets on file descriptor 2 before any log level applies."""
    kept = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# Without this, the first session's thread count would bind all TensorFlow code in the process.
os.environ.setdefault("TF_OVERRIDE_GLOBAL_THREADPOOL", "true")
# oneDNN's kernels are the faster ones on older processors too, where TensorFlow leaves them off.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
with _silenced_stderr():
    import tensorflow.compat.v1 as tf
    from tensorflow.core.protobuf import config_pb2
    from tensorflow.python.framework import ops

__all__ = ["Tensor", "new_graph", "new_session", "tf"]

Tensor: TypeAlias = Any  # TensorFlow ships no types for `compat.v1`


@contextmanager
def new_graph() -> Iterator[tf.Graph]:
    """A graph of its own to build in, which is final afterwards."""

    def not_a_deprecation(record: logging.LogRecord) -> bool:  # 1.x style is the point here
        return "deprecated" not in record.getMessage()

    tf.get_logger().addFilter(not_a_deprecation)
    try:
        with tf.Graph().as_default() as graph:
            yield graph
    finally:
        tf.get_logger().removeFilter(not_a_deprecation)
    graph.finalize()
    # `tf.custom_gradient` files its closures in a global registry, where they would pin the graph.
    for operation in graph.get_operations():
        if operation.type == "IdentityN" and "_gradient_op_type" in operation.node_def.attr:
            ops._gradient_registry._registry.pop(
                operation.get_attr("_gradient_op_type").decode(), None
            )


class _Session(tf.Session):
    """`run` keeps its plan for a list of fetches; making one takes as long as a small graph."""

    def __init__(self, graph: tf.Graph, config: tf.ConfigProto) -> None:
        super().__init__(graph=graph, config=config)
        self._plans: dict[tuple, Callable] = {}

    def run(self, fetches: Any, feed_dict: dict | None = None, **options: Any) -> Any:
        flat = isinstance(fetches, list) and not any(map(tf.nest.is_nested, fetches))
        try:
            if flat and feed_dict and not options:
                return self._run_planned(fetches, feed_dict)
            return super().run(fetches, feed_dict, **options)
        except tf.errors.ResourceExhaustedError as error:
            raise MemoryError("the model or the batch does not fit in memory") from error

    def _run_planned(self, fetches: list, feed: dict) -> list:
        key = tuple(each.name for each in fetches), tuple(each.name for each in feed)
        if key not in self._plans:
            tensors = [each.name for each in fetches if tf.is_tensor(each)]
            operations = [each.name for each in fetches if not tf.is_tensor(each)]
            plan = config_pb2.CallableOptions(feed=key[1], fetch=tensors, target=operations)
            self._plans[key] = self._make_callable_from_options(plan)
        arrays = (np.asarray(value, fed.dtype.as_numpy_dtype) for fed, value in feed.items())
        values = iter(self._plans[key](*arrays))
        return [next(values) if tf.is_tensor(each) else None for each in fetches]


def new_session(graph: tf.Graph, large: bool = False) -> tf.Session:
    """A session that runs two operations at once, each on half of the cores.

    A tagger's operations are small, so running independent ones side by side (two directions,
    two lanes, two batches) gains more than splitting each across all cores. Only the
    products of a `large` model take all cores, one after another.
    """
    usable = (
        os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1)
    )
    cores = len(usable)
    config = tf.ConfigProto(
        inter_op_parallelism_threads=1 if large else min(2, cores),
        intra_op_parallelism_threads=cores if large else max(1, cores // 2),
        use_per_session_threads=True,
        allow_soft_placement=True,
    )
    # A product fused with its bias would have oneDNN rearrange the weights at every call.
    config.graph_options.rewrite_options.remapping = config.graph_options.rewrite_options.OFF
    config.gpu_options.allow_growth = True
    return _Session(graph=graph, config=config)
