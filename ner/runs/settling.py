"""A run's settings and inputs: what the user chose, over what an earlier run recorded."""

import logging
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from ner.config import Config, flag
from ner.errors import SettingsError
from ner.runs.folder import RunFolder
from ner.runs.history import last_epoch
from ner.runs.inputs import Inputs, find_from
from ner.runs.loading import load_tagger
from ner.runs.record import Record
from ner.tagger import Tagger

logger = logging.getLogger(__name__)

Chosen = dict[str, Any]


def for_new_run(
    settings: Chosen, sources: Chosen, record: Record, repeat: Path | None
) -> tuple[Config, Inputs, Chosen]:
    """Over any `record` to `repeat`. Also returns the settings not left to the preset."""
    inputs, base = _recalled(record, repeat, sources) if repeat else (Inputs(**sources), {})
    if inputs.init_from:
        base = asdict(RunFolder.existing(inputs.init_from).record()[0]) | base
    return _over(base, settings), inputs, base | settings


def for_resumed_run(settings: Chosen, sources: Chosen, folder: RunFolder) -> tuple[Config, Inputs]:
    """The run's own; only its length may differ, and the place of its files."""
    recorded, record = folder.record()
    inputs, base = _recalled(record, folder.record_file, sources)
    config, done = _over(asdict(recorded) | base, settings), last_epoch(folder.history())
    as_long = replace(config, epochs=recorded.epochs, patience=recorded.patience)
    if _essence(as_long, inputs.record(folder.path)) != _essence(recorded, record["inputs"]):
        raise SettingsError("--resume can change only --epochs and --patience; try --init-from")
    if config.epochs and config.epochs < done:
        raise SettingsError(f"{folder.path} already has {done} epochs; raise --epochs")
    if config.linear_decay and config.epochs != recorded.epochs:
        logger.warning("warning: under --linear-decay, a new --epochs changes the step size")
    return config, inputs


def _over(recorded: Chosen, settings: Chosen) -> Config:
    """The settings chosen now, over those of an earlier run."""
    preset = recorded.get("preset")
    if preset and settings.get("preset", preset) != preset:
        raise SettingsError(f"that run's preset is {preset}; leave out --preset")
    return Config.create(**recorded | settings)


def load_parent(inputs: Inputs, config: Config) -> Tagger | None:
    """The model to fine-tune, if its weights fit these settings."""
    if not inputs.init_from:
        return None
    trained = RunFolder.existing(inputs.init_from).record()[0]
    if trained.decoder == "hmm":
        raise SettingsError("an HMM is counted, not fine-tuned; train one with -dt for each file")
    for name in (setting.name for setting in fields(Config) if setting.metadata.get("shaped")):
        if getattr(config, name) != getattr(trained, name):
            raise SettingsError(f"--init-from keeps the model's {flag(name)}")
    return load_tagger(inputs.init_from)


def _recalled(
    record: dict[str, Any], path: Path, sources: dict[str, Any]
) -> tuple[Inputs, dict[str, Any]]:
    """The inputs and settings of the `config.json` at `path`, with their files found again."""
    inputs, settings = Inputs.from_record(record["inputs"], path, sources), record["settings"]
    if settings.get("pretrained") and not inputs.init_from:
        settings = settings | {"pretrained": find_from(path.parent, settings["pretrained"])}
    return inputs, settings


def _essence(config: Config, inputs: dict[str, Any]) -> tuple[Config, list[str]]:
    """A run's settings, and the names of what shaped its weights, wherever those now lie."""
    paths = [inputs.get(name) or "" for name in ("init_from", "teacher")]
    paths += [p for name in ("vectors", "gazetteer", "unlabelled") for p in inputs.get(name, ())]
    names = [Path(path).name for path in paths]
    return replace(config, pretrained=Path(config.pretrained).name), names
