"""Savings for a suite that builds a thousand tiny graphs, and runs each only a few times."""

import gc
import os
from unittest import mock

import pytest

from ner.model.tuned import session

# These test the arithmetic, or compare with another process, so their graphs run as users' do.
AS_SHIPPED = ("model/", "runs/test_released.py", "runs/test_runs.py", "studies/test_workers.py")

_open_session = session._Session.__init__


def _unoptimized(self, graph, config):
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = config.graph_options.optimizer_options.L0
    _open_session(self, graph, config)


def optimizing(is_on):
    """Sessions that open meanwhile do or do not optimize their graphs."""
    return mock.patch.object(session._Session, "__init__", _open_session if is_on else _unoptimized)


@pytest.fixture(scope="module", autouse=True)
def quickly(request):
    from tensorflow.python.util import tf_stack  # only now, as `ner` must import TensorFlow first

    gc.freeze()  # or each search for garbage would go through TensorFlow's millions of objects
    is_as_shipped = request.node.nodeid.removeprefix("tests/").startswith(AS_SHIPPED)
    stack = tf_stack.extract_stack()
    with (
        optimizing(is_as_shipped),  # which takes longer than running such a graph
        mock.patch.object(tf_stack, "extract_stack", lambda *_, **__: stack),  # of each operation
        mock.patch.object(os, "fsync", os.fstat),  # no test can tell
    ):
        yield
    gc.collect()
    gc.freeze()
