"""Telling a model's name on the hub from a mistyped path, which must not leave the machine."""

import re
from difflib import get_close_matches
from pathlib import Path

from ner.presets import PRESETS

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*(@\w[\w./-]*)?", re.ASCII)
_USUAL_FOLDERS = ("results", "runs", "data", "models", "exports", "outputs", "checkpoints")
_FILE_ENDINGS = (
    *(".txt", ".vec", ".bin", ".w2v", ".gz", ".bz2", ".xz", ".zip"),
    *(".json", ".onnx", ".safetensors"),
)


def is_hub_name(name: object) -> bool:
    """Whether this is `NAME` or `OWNER/NAME`, perhaps with `@REVISION`, and unlike any path."""
    if not isinstance(name, str) or not _HUB_NAME.fullmatch(name):
        return False
    repository, _, revision = name.partition("@")
    path = Path(repository)
    first = path.parts[0]
    if Path(name).exists() or Path("results", name).exists():
        return False
    if first in PRESETS or get_close_matches(first.lower(), _USUAL_FOLDERS, cutoff=0.8):
        return False
    in_a_folder = Path(first).is_dir() and not revision
    return not in_a_folder and path.suffix.lower() not in _FILE_ENDINGS
