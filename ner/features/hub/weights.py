"""A pretrained model's tensors. Only safetensors are read: a pickle could run code."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ner.errors import DataError
from ner.features.hub.files import first_file, read_json, required_file

WHOLE, INDEX = "model.safetensors", "model.safetensors.index.json"

Wanted = Callable[[str], object]


def read_weights(name: str, wanted: Wanted) -> dict[str, np.ndarray]:
    """The tensors whose names are `wanted`, in float32."""
    tensors = _tensors(name, wanted)
    return {key: file.get_tensor(key).astype(np.float32, copy=False) for key, file in tensors}


def read_shapes(name: str, wanted: Wanted) -> dict[str, list[int]]:
    """Their shapes alone."""
    return {key: file.get_slice(key).get_shape() for key, file in _tensors(name, wanted)}


def _tensors(name: str, wanted: Wanted) -> Iterator[tuple[str, Any]]:
    """Each name that is `wanted`, and the open file that holds its tensor."""
    import ml_dtypes  # noqa: F401 (teaches NumPy bfloat16)
    from safetensors import SafetensorError, safe_open

    for path in _files(name, wanted):
        try:
            with safe_open(path, "numpy") as file:
                yield from ((key, file) for key in filter(wanted, file.keys()))
        except SafetensorError as error:
            raise DataError(f"{name} is damaged ({error}); fetch the model again") from None


def _files(name: str, wanted: Wanted) -> list[Path]:
    if not (path := first_file(name, WHOLE, INDEX)):
        raise DataError(
            f"{name} has no {WHOLE}, and a pytorch_model.bin is never read, as it could run code; "
            "convert it with Transformers' save_pretrained, or choose another model"
        )
    if path.name == WHOLE:
        return [path]
    shards = read_json(name, INDEX).get("weight_map", {})  # not all of which may be needed
    needed = {shards[key] for key in filter(wanted, shards)}
    return [required_file(name, shard) for shard in sorted(needed)]
