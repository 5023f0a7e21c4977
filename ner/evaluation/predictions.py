"""Pairing guesses from a file with their gold labels."""

import logging
from collections import Counter
from dataclasses import replace
from itertools import pairwise

from ner.corpus.schemes import BARE, BILOU, BIO, BIOES, IO, OUTSIDE, TOKEN, Scheme
from ner.corpus.sentence import Corpus
from ner.errors import DataError
from ner.evaluation.matching import check_aligned

logger = logging.getLogger(__name__)

_MARKED = (BIO, BIOES, BILOU)  # the schemes that mark where every span starts
_UNPREFIXED = (BARE, TOKEN)


def pair_up(gold: Corpus, guess: Corpus) -> Corpus:
    """The guesses, checked against the gold text and read in the scheme their system meant."""
    check_aligned(gold, guess)
    _check_tokens(gold, guess)
    return replace(guess, scheme=_intended_scheme(gold, guess))


def _check_tokens(gold: Corpus, guess: Corpus) -> None:
    """Systems may respell tokens, but not move them."""
    respelled = []
    for number, (wanted, found) in enumerate(zip(gold, guess, strict=True), 1):
        ours, theirs = wanted.tokens, found.tokens
        if ours == theirs:
            continue
        changed = [i for i, token in enumerate(ours) if token != theirs[i]]
        moved = [i for i in changed if theirs[i] in ours[max(i - 1, 0) : i + 2]]
        if any(second == first + 1 for first, second in pairwise(moved)):
            raise DataError(
                f"{guess.place(found)}: sentence {number} is out of step with "
                f"{gold.source} from {ours[changed[0]]!r} on; keep the gold tokens and their order"
            )
        respelled += [(ours[i], theirs[i], number) for i in changed]
    if respelled:
        logger.warning(
            "warning: %s spells %s of the gold tokens differently (first %r as %r, in sentence "
            "%d); tags are paired by position",
            *(guess.source, f"{len(respelled):,}", *respelled[0]),
        )


def _intended_scheme(gold: Corpus, guess: Corpus) -> Scheme:
    """Guesses are a poor guide to their own scheme: a slip in BIO can be flawless IOB1."""
    if guess.scheme in (_UNPREFIXED if gold.scheme in _UNPREFIXED else (IO,)):
        return gold.scheme  # guesses that never open a span, or never say `O`, show none at all
    if guess.scheme is gold.scheme or not guess.scheme.inner or gold.scheme not in _MARKED:
        return guess.scheme
    pairs = Counter(pair for s in guess for pair in pairwise((OUTSIDE, *s.tags, OUTSIDE)))

    def faults(scheme: Scheme) -> int:
        return sum(count for pair, count in pairs.items() if not scheme.allows(*pair))

    fits_far_better = faults(gold.scheme) > 2 * faults(guess.scheme) + 1
    return guess.scheme if fits_far_better else gold.scheme
