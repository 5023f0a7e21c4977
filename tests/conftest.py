import gc
import os
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from ner.cli import main
from tests.quick import quickly  # noqa: F401 (a fixture)
from tests.tiny_bert import tiny_bert  # noqa: F401 (a fixture)

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")
gc.set_threshold(100_000)  # as the program does

SLOW_FILES = re.compile("test_(docs|lattice|network|onnx|runs|tag_with_ray|training|workers).py")


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that no core waits for another at the end."""
    items.sort(key=lambda item: not SLOW_FILES.fullmatch(item.path.name))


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
