import gc
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from ner.cli import main
from tests.tiny_bert import tiny_bert  # noqa: F401 (a fixture)

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")
gc.set_threshold(
    100_000
)  # as the program does: TensorFlow's millions of objects make a search slow

SLOW_FILES = ("test_tag_with_ray.py", "test_workers.py", "test_network.py", "test_onnx.py")


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that no core waits for another at the end."""
    items.sort(key=lambda item: item.path.name not in SLOW_FILES)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real corpora, which cannot be part of the repository."""
    if "NER_DATA" not in os.environ:
        pytest.skip("set NER_DATA to the folder of real corpora")
    return Path(os.environ["NER_DATA"])


@pytest.fixture
def cli(capsys):
    """Run a verb in this process; returns its `status`, `out` and `err`."""

    def run(*argv):
        capsys.readouterr()
        try:
            status = main([str(arg) for arg in argv])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run
