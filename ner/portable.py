"""What must be spelt differently on Windows."""

import os
import shlex
import subprocess
import sys
from pathlib import Path


def relative_name(path: Path, start: Path) -> str:
    """`path` from the folder `start`, with slashes; in full if it lies on another drive."""
    try:
        name = os.path.relpath(path, start)
    except ValueError:
        name = os.fspath(path)
    return name.replace(os.sep, "/")


def command_line(*words: object) -> str:
    """Words as they must be typed into this system's shell."""
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join([str(word) for word in words])
