"""Runs in other processes. Each of those has to load TensorFlow, so these tests are few."""

import os
import secrets
from concurrent.futures import Future
from contextlib import closing
from functools import partial
from operator import call
from unittest import mock

import pytest

import ner
from ner import machine
from ner.studies import workers
from scripts.kill_and_resume import outcome
from tests.tiny import write_data

SETTINGS = {"preset": "window", "hidden_size": 4, "epochs": 1, "threads": 1, "verbose": False}


def assert_equal_to_train(tmp_path, **where):
    _, train, _, dev = write_data(tmp_path)
    table = ner.sweep(train, dev, seeds=2, model_path=tmp_path / "sweep", **SETTINGS, **where)
    ner.train(train, dev, seed=1, model_path=tmp_path / "alone", **SETTINGS)
    assert not table.problems
    assert outcome(table.rows[0].runs[1]) == outcome(tmp_path / "alone")


def test_runs_side_by_side_equal_trains(tmp_path):
    assert_equal_to_train(tmp_path, workers=2)


def test_a_process_that_dies_takes_only_its_own_run(monkeypatch):
    monkeypatch.setattr(workers, "_prepare", int)
    jobs = [partial(os._exit, 1), *(partial(abs, -n) for n in range(6))] * 2
    with closing(workers.Processes(2, 1)) as pool:
        calls = [ended for _, ended in pool.map(call, jobs)]
    assert sorted(each.result() for each in calls if not each.exception()) == sorted(
        [*range(6)] * 2
    )


@pytest.mark.parametrize(
    ("runs", "count", "threads", "large", "expected"),
    [
        (9, None, None, False, (4, 1)),
        (2, None, None, False, (2, 2)),
        (9, None, None, True, (1, 4)),
        (9, None, 3, False, (1, 3)),
        (9, 2, 3, False, (2, 3)),
        (9, 6, None, False, (6, 1)),
    ],
)
def test_how_four_cores_are_shared(monkeypatch, runs, count, threads, large, expected):
    monkeypatch.setattr(workers, "Processes", workers.Workers)
    with machine.limited_to(4):
        pool = workers.start_workers(runs, count, threads, None, large)
    assert (pool.count, pool.threads) == expected


@pytest.fixture
def cluster(monkeypatch):
    """Two nodes of one CPU that talk on loopback alone."""
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_worker_niceness", "0")  # or a busy machine starves the workers
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on Linux too: loopback
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())  # or Ray keeps one in the home folder
    pytest.importorskip("ray")
    from ray._private import ray_constants
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    monkeypatch.setattr(ray_constants, "ENABLE_RAY_CLUSTER", False)  # if Ray was imported before
    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100 * 2**20}
    with mock.patch.object(Node, "start_api_server"):  # it would ask where in the clouds it runs
        nodes = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
        try:
            nodes.add_node(**node)
            yield nodes
        finally:
            nodes.shutdown()


def test_a_cluster_of_two_nodes_trains_what_train_does(tmp_path, cluster, monkeypatch):
    import ray

    used, submit = set(), workers.Cluster.submit

    def with_its_node(function, item):
        return function(item), ray.get_runtime_context().get_node_id()

    def noting_the_node(self, slot, function, item):
        future = Future()

        def unpack(ended):
            result, node = ended.result()
            used.add(node)
            future.set_result(result)

        submit(self, slot, partial(with_its_node, function), item).add_done_callback(unpack)
        return future

    monkeypatch.setattr(workers.Cluster, "submit", noting_the_node)
    assert_equal_to_train(tmp_path, address=cluster.address)
    assert len(used) == 2
