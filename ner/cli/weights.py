"""`weights`: the hand-made features and the transitions that a trained tagger relies on most."""

import argparse
import json
import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from tabulate import tabulate

import ner
from ner.cli.flags import add_model_flag
from ner.cli.shell import printable
from ner.errors import ModelError, SettingsError
from ner.features.templates.attributes import PREVIOUS_TAG
from ner.features.templates.crossed import CrossedTemplates
from ner.features.templates.feature import TO_TAGS, Templates

if TYPE_CHECKING:
    from ner.features.featurizer import Featurizer

logger = logging.getLogger(__name__)

Rows = list[dict[str, Any]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_flag(parser)
    add = parser.add_argument
    add("--top", metavar="N", type=int, default=10, help="rows for each tag (default: 10)")
    add("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> None:
    if args.top < 1:
        raise SettingsError(f"--top must be at least 1, not {args.top}")
    tagger = ner.load(args.model_path)
    wanted = ["transitions", "start", "end", "pairs", "firsts", TO_TAGS]
    wanted += [each.name for each in tagger.featurizer.features]
    names = [name for name in wanted if name in tagger.runner.outputs]
    weights = dict(zip(names, tagger.runner.predict_on_batch({}, names), strict=True))
    tables = {
        "features": _features(weights, tagger.featurizer, args.top),
        "transitions": _transitions(weights, tagger.featurizer, args.top),
    }
    if not any(tables.values()):
        raise ModelError(
            f"{args.model_path} has neither hand-made features nor learned transitions; "
            "the presets hmm, memm and crf have both"
        )
    if args.json:
        print(json.dumps(tables))
        return
    if not tables["features"]:
        logger.info("This model has no hand-made features.")
    print("\n\n".join(_format(rows) for rows in tables.values() if rows))


def _features(weights: Mapping[str, np.ndarray], featurizer: Featurizer, top: int) -> Rows:
    """For each tag, the features that speak for it most."""
    rows: Rows = []
    scoring = [f for f in featurizer.features if isinstance(f, Templates) and f.name in weights]
    for k, tag in enumerate(featurizer.tagset.tags):
        found: Rows = [
            {"tag": tag, "feature": feature.index.name(row + 1), "weight": float(column[row])}
            for feature in scoring
            for column in [_for_tag(weights, feature, k)[1:]]  # row 0 is no feature
            for row in _strongest(column, column > 0, top)
        ]
        found += _crossed(weights, featurizer, k, top)
        rows += sorted(found, key=lambda row: -row["weight"])[:top]
    return rows


def _for_tag(weights: Mapping[str, np.ndarray], feature: Templates, k: int) -> np.ndarray:
    """What each feature adds to the score of tag k."""
    if feature.width and TO_TAGS in weights:
        return weights[feature.name] @ (weights[TO_TAGS][:, k] * feature.scale)
    return weights[feature.name][:, k]


def _crossed(weights: Mapping[str, np.ndarray], featurizer: Featurizer, k: int, top: int) -> Rows:
    """The same for tag k among the features that also know the tag before it."""
    if not (feature := featurizer.feature(CrossedTemplates)):
        return []
    tags, rows = featurizer.tagset.tags, []
    table = np.column_stack([weights["pairs"][:, :, k], weights["firsts"][:, k]]).ravel()
    for place in _strongest(table, table > 0, top):
        row, before = divmod(place, len(tags) + 1)
        template, _, value = feature.index.name(row).partition(" = ")
        name = f"{PREVIOUS_TAG}+{template} = {[*tags, '<START>'][before]} {value}"
        rows.append({"tag": tags[k], "feature": name, "weight": float(table[place])})
    return rows


def _transitions(weights: Mapping[str, np.ndarray], featurizer: Featurizer, top: int) -> Rows:
    """For the start and each tag, the best of what may legally follow it."""
    if (pairs := weights.get("transitions")) is None:
        return []
    tags = featurizer.tagset.tags
    follows, may_start, may_end = featurizer.tagset.rules(featurizer.config.constraints)
    start, end = weights["start"], weights.get("end")
    if end is None:  # an MEMM has no weights for ending
        end, may_end = np.zeros(len(tags)), np.zeros(len(tags), bool)
    table = np.block([[start, 0], [pairs, end[:, None]]])  # [1 + K, K + 1]
    legal = np.block([[may_start, False], [follows, may_end[:, None]]])
    return [
        {"from": tag, "to": [*tags, "<END>"][column], "weight": float(row[column])}
        for tag, row, allowed in zip(["<START>", *tags], table, legal, strict=True)
        for column in _strongest(row, allowed, top)
    ]


def _strongest(values: np.ndarray, eligible: np.ndarray, top: int) -> list[int]:
    places = np.flatnonzero(eligible)
    return places[np.argsort(-values[places], kind="stable")[:top]].tolist()


def _format(rows: Rows) -> str:
    cells = [[printable(a), printable(b), weight] for a, b, weight in map(dict.values, rows)]
    return tabulate(cells, list(rows[0]), "plain", floatfmt=".3f", disable_numparse=[0, 1])
