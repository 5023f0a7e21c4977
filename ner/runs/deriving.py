"""Settings that follow from a run's data and sources. Each is said aloud."""

from collections.abc import Collection
from dataclasses import replace

from ner.config import Config, flag
from ner.corpus.sentence import Corpus
from ner.features.language import AUTO, suited_to
from ner.presets import WITH_FROZEN_VECTORS
from ner.runs.inputs import Inputs

# Entities. On top of a pretrained model, fewer cannot teach twice as many tags their meaning.
ENOUGH_FOR_BIOES = 5000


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
    beside_frozen = inputs.vectors and config.embed_size and not config.tune_vectors
    if beside_frozen and (new := {n: v for n, v in WITH_FROZEN_VECTORS.items() if n not in given}):
        config = replace(config, **new)
        flags = " ".join(f"{flag(name)} {value}" for name, value in new.items())
        said.append(f"Derived, to suit frozen vectors: {flags}")
    is_small = sum(map(len, train.spans())) < ENOUGH_FOR_BIOES
    if config.pretrained and config.scheme == "bioes" and "scheme" not in given and is_small:
        config = replace(config, scheme="bio")
        said.append(f"Derived, for fewer than {ENOUGH_FOR_BIOES:,} entities: --scheme bio")
    return config, inputs, said


def as_derived(settings: dict, sources: dict) -> tuple[dict, dict]:
    """For resuming with the first command's flags: what `auto` stood for is in the record now."""
    settings = {n: v for n, v in settings.items() if (n, v) != ("pretrained", AUTO)}
    return settings, {n: v for n, v in sources.items() if n != "vectors" or AUTO not in v}
