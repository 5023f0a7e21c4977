"""A run's `config.json`: its settings, its inputs, and what else it would take to repeat it."""

import json
from dataclasses import asdict, replace
from importlib import metadata
from pathlib import Path
from platform import python_version
from typing import Any

from ner.config import Config
from ner.errors import ModelError, SettingsError
from ner.features.hub import commit_of
from ner.features.vectors.pieces import split_dimension
from ner.files import write_text
from ner.runs.inputs import name_from

FORMAT = 2
_LIBRARIES = ("ner", "tensorflow", "tensorflow_cpu", "numpy", "tensorboard", "tokenizers")
_SECTIONS = {"format": int, "settings": dict, "inputs": dict, "checksums": dict, "versions": dict}
_SECTIONS |= {"commits": dict}  # of the hub models that it used

Record = dict[str, Any]


def read_record(path: Path) -> Record:
    """The sections of a `config.json`. One written by hand may leave out any."""
    try:
        record = json.loads(path.read_bytes())
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{path} is damaged, or no JSON ({error}); mend it") from None
    if not isinstance(record, dict):
        raise SettingsError(f'{path} should be an object such as {{"settings": {{"epochs": 5}}}}')
    if isinstance(record.get("format"), int) and record["format"] > FORMAT:
        raise ModelError(f"{path} was written by a newer version of this program; upgrade it")
    for name, section in record.items():
        if not isinstance(section, _SECTIONS.get(name, ())):
            raise SettingsError(f'{path}: cannot use {name!r}; settings go in "settings": {{...}}')
    record = {name: kind() for name, kind in _SECTIONS.items()} | record
    try:
        Config.create(**record["settings"])
    except SettingsError as error:
        raise SettingsError(f"{path}: {error}") from None
    return record


def write_record(
    path: Path, config: Config, inputs: Record, checksums: dict[str, str], begun_in: int = FORMAT
) -> None:
    """A run keeps the format that it was `begun_in`, as its other files do."""
    versions = {"python": python_version()} | {
        library: found.version
        for library in _LIBRARIES
        for found in metadata.distributions(name=library)
    }
    settings = asdict(replace(config, pretrained=name_from(path.parent, config.pretrained)))
    record = {"format": begun_in, "settings": settings, "inputs": inputs}
    record |= {"checksums": checksums, "versions": versions}
    record["commits"] = read_record(path)["commits"] if path.exists() else {}
    write_text(path, json.dumps(record, indent=2) + "\n")


def record_commits(path: Path) -> None:
    """Add which commit of each hub model the run took, once it has read them."""
    record = read_record(path)
    vectors = (split_dimension(source)[0] for source in record["inputs"]["vectors"])
    names = () if record["inputs"]["init_from"] else (record["settings"]["pretrained"], *vectors)
    record["commits"] = {name: commit_of(name) for name in names if commit_of(name)}
    write_text(path, json.dumps(record, indent=2) + "\n")
