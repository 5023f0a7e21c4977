"""Taggings that a user gives, as the paths of a model that read as they do."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ner.config import look_up
from ner.corpus.schemes import BARE, BILOU, BIO, BIOES, PREFIXES, SCHEMES, TOKEN, UNKNOWN, Scheme
from ner.corpus.sentence import Corpus
from ner.errors import DataError
from ner.preprocessing.tagset import TagSet

Taggings = Iterable[Sequence[str]] | Corpus


class Paths(NamedTuple):
    """For S sentences of N tokens in all."""

    plainest: np.ndarray  # [N], the tag ids of the one that is well formed, or as it was given
    allowed: np.ndarray  # [N, K], the tags that each token may have
    goes_on: np.ndarray  # [N], whether its span holds the next token too
    possible: np.ndarray  # [S], whether the model has any such path


def paths_of(
    tagset: TagSet,
    constraints: bool,
    lengths: Sequence[int],
    given: Taggings,
    name: str | None,
) -> Paths:
    """In the model's own scheme a tagging is one path. In another it stands for its entities."""
    if isinstance(given, Corpus):
        name, given = name or given.scheme.name, [sentence.tags for sentence in given]
    taggings = [list(tags) for tags in given]
    if [len(tags) for tags in taggings] != list(lengths):
        raise DataError("give a list of tags for each sentence, with a tag for each token")
    used = {tag for tags in taggings for tag in tags}
    if not all(isinstance(tag, str) for tag in used):
        raise DataError("give tags by name, such as 'B-PER', and not by number")
    scheme = look_up("scheme", name, SCHEMES) if name else _scheme_of(used, tagset)
    if scheme.unknown in used:
        raise DataError(f"a tagging holds {UNKNOWN!r}; give a tag for every token")
    inner, ids = tagset.inner, {tag: k for k, tag in enumerate(tagset.tags)}
    follows, may_start, may_end = tagset.rules(constraints)
    written = set(scheme.tags(tagset.labels))
    paths, possible = [], []
    for tags in taggings:
        own = tags if scheme is inner else inner.encode(scheme.decode(tags), len(tags))
        path = [ids.get(tag, 0) for tag in own]
        same = scheme is inner or (
            not scheme.illegal(tags) and inner.decode(own) == scheme.decode(tags)
        )
        legal = not path or may_start[path[0]] & may_end[path[-1]]
        possible.append(
            written >= {*tags} and same and legal and follows[path[:-1], path[1:]].all()
        )
        paths += path
    flat = np.array(paths, int)
    alike = np.eye(len(ids), dtype=bool) if scheme is inner else tagset.same_type()
    goes_on = tagset.continues()[flat, np.roll(flat, -1)]
    return Paths(flat, alike[flat], goes_on, np.array(possible, bool))


def _scheme_of(used: set[str], tagset: TagSet) -> Scheme:
    """The training data's if it has these tags; else the model's own, or another that has them."""
    if tagset.outer is TOKEN:
        return TOKEN
    entities = used - {UNKNOWN}
    types = {tag[2:] if tag[:2] in PREFIXES else tag for tag in entities}
    for scheme in (tagset.outer, tagset.inner, BIO, BIOES, BILOU, BARE):
        if entities <= set(scheme.tags([*types, *tagset.labels])):
            return scheme
    raise DataError("the taggings mix tag schemes; write them all in one, such as BIO")
