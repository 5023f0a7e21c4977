"""Writing files so that a crash or a full disk never leaves half of one."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ner.errors import SettingsError


def require_new(path: Path, force: bool, inputs: Iterable[object] = ()) -> None:
    """Refuse to replace a file or a full folder unless told to, and one of the `inputs` ever."""
    files = (Path(each) for each in inputs if isinstance(each, str | os.PathLike))
    if path.exists() and any(file.exists() and path.samefile(file) for file in files):
        raise SettingsError(f"{path} is also an input; write to another file")
    if not force and (path.is_file() or (path.is_dir() and any(path.iterdir()))):
        raise SettingsError(f"{path} exists; choose another name, or pass --force to replace it")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write; it takes the place of `path` only once it is whole."""
    if path.exists() and not path.is_file():  # a pipe or a device must stay what it is
        yield path
        return
    target = Path(os.path.realpath(path))  # and so must a link
    scratch = target.with_name(f".partial-{path.name}")
    try:
        yield scratch
        sync(scratch)
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        if error.errno and str(error.filename or scratch) == str(scratch):
            raise OSError(error.errno, error.strerror, str(path)) from error  # the name users know
        raise
    finally:
        with suppress(OSError):
            scratch.unlink()


def sync(path: Path) -> None:
    """Wait until a file is on the disk."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
