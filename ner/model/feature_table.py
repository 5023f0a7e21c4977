"""The weights of hand-made features: a row for each, as wide as the tags are many, or narrower.

Half a million features by hundreds of tags would take gigabytes. A narrow row is a vector
instead, which a learned matrix turns into tag scores. The model stays linear in its features.
"""

from collections.abc import Mapping

import numpy as np

from ner.features.templates.feature import TO_TAGS, Templates
from ner.model.backend import Tensor, tf
from ner.model.context import Context
from ner.model.layers import weights, zeros
from ner.model.tuned.sparse import summed_rows


def summed_weights(templates: Templates, ids: Tensor, context: Context) -> Tensor:
    """[B, T, F] ids → [B, T, K]"""
    K, name = len(context.tagset.tags), f"{templates.name.removesuffix('s')}_weights"
    width = min(K, templates.width or K)
    axes = templates.name, "tags" if width == K else None
    table = context.shown[templates.name] = zeros(name, [len(templates.index), width], axes)
    sums = summed_rows(table, ids, context.dropout, context.config.input_dropout)
    if width == K:
        return sums
    matrix = weights(TO_TAGS, [width, K], tf.random_normal_initializer(), (None, "tags"))
    context.shown[TO_TAGS] = matrix
    return sums @ (matrix * templates.scale)


def to_carry_over(old: Mapping[str, np.ndarray], new: Context, templates: Templates | None) -> dict:
    """An earlier model's weights. If its rows were not narrow yet, they pass straight through."""
    if templates is None or TO_TAGS not in new.shown:
        return dict(old)
    table, matrix = (new.shown[name].op.name for name in (templates.name, TO_TAGS))
    return {matrix: np.eye(old[table].shape[1]) / templates.scale, **old}
