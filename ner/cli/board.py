"""The command that opens TensorBoard."""

import shutil
import sys
import sysconfig
from pathlib import Path

from ner.portable import command_line


def tensorboard_command(logdir: Path) -> str:
    """It works also where Python's environment is not activated, and so is not on the path."""
    own = shutil.which("tensorboard", path=sysconfig.get_path("scripts"))
    program = [own] if own else [sys.executable, "-m", "tensorboard.main"]
    if own and own == shutil.which("tensorboard"):
        program = ["tensorboard"]
    return command_line(*program, "--logdir", logdir)
