"""Which settings cannot matter to a run, as far as that shows before its graph is built."""

from collections.abc import Sequence
from dataclasses import fields

from ner.config import Config, look_up, read_by
from ner.features.featurizer import FEATURES
from ner.model.encoders import ENCODERS
from ner.training.counting import HmmFitter


def idle_settings(configs: Sequence[Config]) -> list[set[str]]:
    """For each, the settings of other encoders than its own; for an HMM, those of learning too."""
    return [_idle(config) for config in configs]


def _idle(config: Config) -> set[str]:
    if config.decoder == "hmm":
        return {setting.name for setting in fields(config)} - read_by([HmmFitter], config)
    own = look_up("encoder", config.encoder, ENCODERS)
    of_encoders = {name for each in ENCODERS.values() for name in getattr(each, "settings", ())}
    return of_encoders - read_by([own, *FEATURES], config)
