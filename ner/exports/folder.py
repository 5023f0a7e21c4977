"""The folder of a model that was exported to ONNX."""

import json
import mmap
import zlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ner.config import Config
from ner.corpus.text import FilePath
from ner.errors import ModelError
from ner.exports.runner import MAIN, SEQUELS, WEIGHTS, WORDS, Graphs, OnnxRunner
from ner.features.featurizer import Featurizer
from ner.features.storage import read_saved, write_saved
from ner.tagger import Tagger

FORMAT = 1
DESCRIPTION, FEATURIZER = "export.json", "featurizer.npz"
FILES = (DESCRIPTION, FEATURIZER, WEIGHTS, WORDS, MAIN, *SEQUELS)


def is_export(path: FilePath) -> bool:
    return Path(path, DESCRIPTION).is_file()


def onnx_tagger(featurizer: Featurizer, graphs: Graphs, source: str | None = None) -> Tagger:
    large = any(feature.large for feature in featurizer.features)
    return Tagger(featurizer, OnnxRunner(graphs, large), source)


def write_export(folder: Path, featurizer: Featurizer, graphs: Graphs) -> None:
    for name, content in graphs.files.items():
        (folder / name).write_bytes(content)
    write_saved(folder / FEATURIZER, featurizer.save())
    config = featurizer.config
    description = {
        "format": FORMAT,
        "tags": featurizer.tagset.tags,  # for other programs: what the numbers in a path stand for
        "settings": asdict(replace(config, pretrained=Path(config.pretrained).name)),  # no path
        "outputs": graphs.outputs,
        "variables": graphs.variables,
        "checksums": {
            name: zlib.crc32((folder / name).read_bytes()) for name in (*graphs.files, FEATURIZER)
        },
    }
    (folder / DESCRIPTION).write_text(json.dumps(description, indent=2) + "\n", encoding="utf-8")


def read_description(folder: Path) -> tuple[Config, dict[str, Any]]:
    """The model's settings, and the whole of its `export.json`."""
    try:
        description = json.loads((folder / DESCRIPTION).read_bytes())
        if description["format"] > FORMAT:
            raise ModelError(f"{folder} was written by a newer version of this program; upgrade it")
        defaults = asdict(Config(preset=description["settings"]["preset"]))
        parts = {name: dict(description[name]) for name in ("outputs", "variables", "checksums")}
        if not {FEATURIZER, WEIGHTS, *parts["outputs"].values()} <= parts["checksums"].keys():
            raise ValueError("a file has no checksum")
        return Config.create(**defaults | description["settings"]), parts
    except ValueError, KeyError, TypeError, RecursionError:
        raise _damaged(folder / DESCRIPTION) from None


def load_export(path: str) -> Tagger:
    folder = Path(path)
    config, description = read_description(folder)
    files = {name: _read(folder / name, crc) for name, crc in description["checksums"].items()}
    files.pop(FEATURIZER).close()
    featurizer = Featurizer.load(config, read_saved(folder / FEATURIZER))
    # The runtime makes its own copy of the weights, so these stay on the disk until a pickling.
    contents = {name: file if name == WEIGHTS else file[:] for name, file in files.items()}
    graphs = Graphs(contents, description["outputs"], description["variables"])
    return onnx_tagger(featurizer, graphs, path)


def _read(path: Path, checksum: int) -> mmap.mmap:
    if not path.is_file() or not path.stat().st_size:
        raise _damaged(path)
    with path.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    if zlib.crc32(content) != checksum:
        raise _damaged(path)
    return content


def _damaged(path: Path) -> ModelError:
    return ModelError(f"{path} is missing or damaged; copy the folder again")
