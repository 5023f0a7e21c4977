"""TensorFlow's 1.x interface, imported quietly, and graphs that keep to themselves."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from ner.model.tuned.private import forget_custom_gradients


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


@contextmanager
def _without_keras() -> Iterator[None]:
    """TensorFlow loads Keras, and with it pandas and more, if it can. `tf.keras` still works."""
    name = "keras.src.optimizers"
    modules: dict[str, Any] = sys.modules
    modules.setdefault(name, None)  # which makes an import fail
    try:
        yield
    finally:
        if modules[name] is None:
            del modules[name]


# Whether sessions are sure to get their own threads: TensorFlow reads that setting only once.
OWN_THREADS = "tensorflow" not in sys.modules or "TF_OVERRIDE_GLOBAL_THREADPOOL" in os.environ
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# Without this, the first session's thread count would bind all TensorFlow code in the process.
os.environ.setdefault("TF_OVERRIDE_GLOBAL_THREADPOOL", "true")
# oneDNN's kernels are the faster ones on older processors too, where TensorFlow leaves them off.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
with _silenced_stderr(), _without_keras():
    import tensorflow.compat.v1 as tf

__all__ = ["OWN_THREADS", "Tensor", "new_graph", "scan", "tf", "while_loop"]

type Tensor = Any  # TensorFlow ships no types for `compat.v1`

# Each step of our loops needs the one before it, so making room for several at once is a loss.
scan = partial(tf.scan, parallel_iterations=1)
while_loop = partial(tf.while_loop, parallel_iterations=1)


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
    forget_custom_gradients(graph)
