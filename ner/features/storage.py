"""What a featurizer saves, as one file of plain arrays: storing it needs no pickle."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ner.features.feature import Saved
from ner.files import replacing


def write_saved(path: Path, saved: Saved) -> None:
    """Its tables as they are, and all the rest as the bytes of one JSON object that names them."""
    arrays: dict[str, np.ndarray] = {}

    def set_aside(array: np.ndarray) -> dict[str, str]:
        arrays[name := f"array_{len(arrays)}"] = array
        return {"$array": name}

    strings = np.frombuffer(json.dumps(saved, default=set_aside).encode(), np.uint8)
    with replacing(path) as scratch:
        np.savez(scratch, allow_pickle=False, strings=strings, **arrays)


def read_saved(path: Path, upgrade: Callable[[Saved, Mapping], Saved] | None = None) -> Saved:
    """The inverse. `upgrade` gets the object and the arrays of a file in an older layout."""
    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:

        def put_back(value: dict[str, Any]) -> Any:
            return arrays[value["$array"]] if value.keys() == {"$array"} else value

        saved: Saved = json.loads(arrays["strings"].tobytes(), object_hook=put_back)
        return upgrade(saved, arrays) if upgrade else saved
