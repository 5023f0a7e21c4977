"""Settings that follow from a run's data and sources. Each is said aloud."""

from collections.abc import Collection
from dataclasses import replace

from ner.config import Config, flag
from ner.corpus.sentence import Corpus
from ner.features.language import AUTO, suited_to
from ner.presets import LITTLE_DATA, PRETRAINED_ON_LITTLE_DATA, WITH_FROZEN_VECTORS
from ner.runs.inputs import Inputs


def derive(
    config: Config, inputs: Inputs, train: Corpus, given: Collection[str]
) -> tuple[Config, Inputs, list[str]]:
    """The settings and inputs to record, and a line for each thing that was derived."""
    said = []
    if AUTO in (config.pretrained, *inputs.vectors):
        models = suited_to(train)
        if config.pretrained == AUTO:
            config = replace(config, pretrained=models.pretrained)
            said.append(f"Derived, as the text {models.reason}: --pretrained {models.pretrained}")
        if AUTO in inputs.vectors:
            vectors = [models.vectors if each == AUTO else each for each in inputs.vectors]
            inputs = replace(inputs, vectors=vectors)
            said.append(f"Derived, as the text {models.reason}: --vectors {models.vectors}")
    suited = {}
    if inputs.vectors and config.embed_size and not config.tune_vectors:
        suited["frozen vectors"] = WITH_FROZEN_VECTORS
    if config.pretrained and train.count_spans() < LITTLE_DATA:
        suited[f"fewer than {LITTLE_DATA:,} entities"] = PRETRAINED_ON_LITTLE_DATA
    for reason, settings in suited.items():
        if new := {name: value for name, value in settings.items() if name not in given}:
            config = replace(config, **new)
            flags = (flag(n) + f" {value}" * (value is not True) for n, value in new.items())
            said.append(f"Derived, to suit {reason}: {' '.join(flags)}")
    return config, inputs, said


def as_derived(settings: dict, sources: dict) -> tuple[dict, dict]:
    """For resuming with the first command's flags: what `auto` stood for is in the record now."""
    settings = {n: v for n, v in settings.items() if (n, v) != ("pretrained", AUTO)}
    return settings, {n: v for n, v in sources.items() if n != "vectors" or AUTO not in v}
