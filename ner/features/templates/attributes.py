"""What can be said of a word on its own, and the templates that make features of that."""

import re
from collections.abc import Callable, Collection
from operator import itemgetter

from ner.errors import SettingsError
from ner.preprocessing.words import casing, normalize

MAX_PARTS = 3
PREVIOUS_TAG = "tag[-1]"


class _CharacterClasses(dict[int, str]):
    def __missing__(self, code: int) -> str:
        c = chr(code)
        self[code] = "X" if c.isupper() else "x" if c.isalpha() else "0" if c.isdigit() else c
        return self[code]


_CLASSES = _CharacterClasses()
_REPEATS = re.compile(r"(.)(?=\1)", re.DOTALL)


def pattern(word: str) -> str:
    """`McCoy-42` → `XxXxx-00`"""
    return word.translate(_CLASSES)


def _without_repeats(pattern: str) -> str:
    """`XxXxx-00` → `XxXx-0`"""
    return _REPEATS.sub("", pattern)


# Each attribute is a function of the word's spelling, of its lower case or of its pattern.
ATTRIBUTES: dict[str, tuple[Callable[[str], str], Callable[[str], str]]] = {
    "word": (str, str),
    "lower": (str, normalize),
    "case": (str, casing),
    "pattern": (pattern, str),
    "shape": (pattern, _without_repeats),
    "digit": (pattern, lambda pattern: "yes" if "0" in pattern else "no"),
    "period": (pattern, lambda pattern: "yes" if "." in pattern else "no"),
    **{f"prefix{n}": (str.lower, itemgetter(slice(n))) for n in range(1, 7)},
    **{f"suffix{n}": (str.lower, itemgetter(slice(-n, None))) for n in range(1, 7)},
}


def _parts(template: str) -> list[str]:
    return re.split(r"(?<=\])\s*\+", template)


def beside_previous_tag(template: str) -> str:
    """`tag[-1]+lower[0]` → `lower[0]`; nothing for a template that does not cross that tag."""
    parts = [part.strip() for part in _parts(template)]
    rest = [part for part in parts if part != PREVIOUS_TAG]
    return "+".join(rest) if rest != parts else ""


def parse_template(template: str, columns: Collection[str] = ()) -> list[tuple[str, int]]:
    """`lower[-1]+shape[0]` → the attributes and offsets whose values together make a feature."""
    parts: list[tuple[str, int]] = []
    known = [*columns, *ATTRIBUTES]
    for part in _parts(template):
        match = re.fullmatch(r"\s*(.+)\[(-?\d{1,2})\]\s*", part)
        if not match or match[1] not in known or len(parts) == MAX_PARTS:
            raise SettingsError(
                f"cannot read the template {template!r}; write up to {MAX_PARTS} parts, as in "
                f"lower[-1]+shape[0], from: {', '.join(known)}; {PREVIOUS_TAG} may join them"
            )
        parts.append((match[1], int(match[2])))
    return parts
