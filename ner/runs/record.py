"""A run's `config.json`: its settings, its inputs, and what else it would take to repeat it."""

import json
import subprocess
from dataclasses import asdict, replace
from functools import cache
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
_SECTIONS |= {"study": dict}  # what a sweep asked of it
_CORPORA = ("train", "dev", "test", "held_out", "reading")  # inputs that the checksums stand for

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
    record |= {"checksums": checksums, "versions": versions | code_version()}
    earlier = read_record(path) if path.exists() else {}
    _write(path, record | {name: earlier.get(name, {}) for name in ("commits", "study")})


def record_commits(path: Path) -> None:
    """Add which commit of each hub model the run took, once it has read them."""
    record = read_record(path)
    vectors = (split_dimension(source)[0] for source in record["inputs"]["vectors"])
    names = () if record["inputs"]["init_from"] else (record["settings"]["pretrained"], *vectors)
    names = (*names, record["inputs"].get("teacher") or "")
    record["commits"] |= {name: commit_of(name) for name in names if commit_of(name)}
    _write(path, record)


def amend_record(path: Path, **sections: Record) -> None:
    """Add to these sections."""
    record = read_record(path)
    _write(path, record | {name: record[name] | more for name, more in sections.items()})


def other_sources(inputs: Record) -> dict[str, list[str]]:
    """A record's inputs other than corpora, such as vectors."""
    return {
        kind: [*map(str, paths if isinstance(paths, list) else [paths])]
        for kind, paths in inputs.items()
        if paths and kind not in _CORPORA
    }


def source_names(inputs: Record) -> dict[str, list[str]]:
    """Their names, wherever they lie."""
    return {kind: [Path(p).name for p in paths] for kind, paths in other_sources(inputs).items()}


@cache
def code_version() -> Record:
    """Where this package is a git checkout: its `commit`, and whether a file is `modified`."""
    root = Path(__file__).parents[2]
    if not (root / ".git").exists():  # or git would find the user's own project further up
        return {}
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "-uno"]
    try:
        status = subprocess.run(command, cwd=root, capture_output=True, check=True, timeout=10)
    except OSError, subprocess.SubprocessError:
        return {}
    lines = status.stdout.splitlines()  # "# branch.oid COMMIT" comes first
    modified = any(not line.startswith(b"#") for line in lines)
    return {"commit": lines[0].split()[-1].decode(), "modified": modified}


def _write(path: Path, record: Record) -> None:
    write_text(path, json.dumps(record, indent=2) + "\n")
