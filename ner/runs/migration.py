"""Reading run folders of format 1 as if they were of today's. The files stay as they are."""

from collections.abc import Mapping

from ner.config import Config
from ner.features.feature import Saved
from ner.runs.record import Record


def upgrade_record(record: Record) -> Record:
    """With no dev data, such a run held out a tenth of a corpus of any size."""
    inputs = record["inputs"]
    if record["format"] == 1 and inputs.get("train") and inputs.get("dev") is None:
        return record | {"inputs": {"held_out": 0.1} | inputs}
    return record


def upgrade_featurizer(config: Config, old: Saved, arrays: Mapping) -> Saved:
    """It saved all features in one flat object, and no rules for cutting text."""
    if "features" in old:
        return old
    keys = [arrays[f"keys_{n}"] for n in range(len(config.templates))]
    index = {"templates": config.templates, "columns": [], "values": old["values"], "keys": keys}
    vectors = [each | {"table": arrays[f"vectors_{n}"]} for n, each in enumerate(old["vectors"])]
    features = {
        "ids": config.embed_size and {"words": old["words"], "size": old["embed_size"]},
        "characters": config.char_filters and {"characters": old["characters"]},
        "vectors": vectors and {"sources": vectors},
        "bert": old.get("bert"),
        "features": config.templates and {"index": index},
    }
    features = {name: saved for name, saved in features.items() if saved}
    return {
        "labels": old["labels"],
        "schemes": old["schemes"],
        "cutter": None,
        "features": features,
    }
