"""Sessions that keep their threads to themselves, and spend little time in Python."""

import ctypes
import os
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from ner import machine
from ner.errors import ModelError
from ner.model.backend import OWN_THREADS, tf
from ner.model.tuned.private import planned_run

_FIRST_PROCESS = os.getpid()
_sessions: weakref.WeakSet = weakref.WeakSet()


def _after_fork() -> None:
    """The new process has its parent's sessions without their threads. To free one would crash."""
    for session in _sessions:
        session.inherited = True
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))  # so it outlasts even the exit


if hasattr(os, "register_at_fork"):  # Windows does not fork
    os.register_at_fork(after_in_child=_after_fork)


class _Session(tf.Session):
    """`run` keeps its plan for a list of fetches; making one takes as long as a small graph."""

    inherited = False  # from the process that this one was forked from

    def __init__(self, graph: tf.Graph, config: tf.ConfigProto) -> None:
        super().__init__(graph=graph, config=config)
        self._plans: dict[tuple, Callable | None] = {}
        _sessions.add(self)

    def run(self, fetches: Any, feed_dict: dict | None = None, **options: Any) -> Any:
        if self.inherited:  # on the caller's thread, which is enough to read the weights
            options = {"options": tf.RunOptions(inter_op_thread_pool=-1)}
        parts = [*fetches, *feed_dict] if feed_dict and isinstance(fetches, list) else [None]
        try:
            if not options and all(isinstance(part, tf.Tensor | tf.Operation) for part in parts):
                return self._run_planned(fetches, feed_dict or {})
            return super().run(fetches, feed_dict, **options)
        except tf.errors.ResourceExhaustedError as error:
            raise MemoryError("the model or the batch does not fit in memory") from error

    def close(self) -> None:
        if self.inherited:
            return
        self._plans.clear()  # they refer to the session, and would keep its memory in use
        super().close()

    def _run_planned(self, fetches: list, feed: dict) -> list:
        key = tuple(each.name for each in fetches), tuple(each.name for each in feed)
        if key not in self._plans:
            tensors = [each.name for each in fetches if tf.is_tensor(each)]
            operations = [each.name for each in fetches if not tf.is_tensor(each)]
            self._plans[key] = planned_run(self, key[1], tensors, operations)
        if not (plan := self._plans[key]):
            return list(super().run(fetches, feed))
        arrays = (np.asarray(value, fed.dtype.as_numpy_dtype) for fed, value in feed.items())
        values = iter(plan(*arrays))
        return [next(values) if tf.is_tensor(each) else None for each in fetches]


def new_session(graph: tf.Graph, large: bool = False) -> tf.Session:
    """A session that runs a few operations at once, each on its share of the threads.

    A tagger's operations are small, so running independent ones side by side (directions,
    lanes, batches) gains more than splitting each across all cores. Only the
    operations of a `large` model may each take all cores.
    """
    if os.getpid() != _FIRST_PROCESS and (not OWN_THREADS or tf.config.get_visible_devices("GPU")):
        raise ModelError(
            "after a fork, TensorFlow cannot use a GPU, or threads that it started before ner was "
            'loaded; start workers with multiprocessing.get_context("spawn")'
        )
    threads, lanes = machine.threads(), machine.lanes()
    config = tf.ConfigProto(
        inter_op_parallelism_threads=lanes,
        intra_op_parallelism_threads=threads if large else threads // lanes,
        use_per_session_threads=True,
        allow_soft_placement=True,
    )
    # A product fused with its bias would have oneDNN rearrange the weights at every call.
    config.graph_options.rewrite_options.remapping = config.graph_options.rewrite_options.OFF
    config.gpu_options.allow_growth = True
    return _Session(graph=graph, config=config)
