import pytest


@pytest.fixture
def file(tmp_path):
    """Write text, with its line endings as they are, and return the path."""

    def write(text, name="data"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write
