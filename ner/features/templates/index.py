"""Sparse hand-made features: each template gives every token one feature."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, reduce
from itertools import chain, repeat

import numpy as np

from ner.errors import DataError
from ner.features.templates.attributes import ATTRIBUTES, MAX_PARTS, parse_template
from ner.features.templates.lookup import Lookup
from ner.preprocessing.windows import window_iterator
from ner.preprocessing.words import Text, distinct

_RESERVED_VALUES = ("<UNK>", "<START>", "<END>")
_UNKNOWN, _START, _END = range(len(_RESERVED_VALUES))
_BITS = 63 // MAX_PARTS

# By name: an attribute's values, and the place of each word's or token's among them.
_Attributes = dict[str, tuple[Iterable[str], np.ndarray]]


def _sorted_union(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """`np.union1d`, which takes many times as long."""
    keys = np.sort(np.concatenate([old, new]))
    return keys[np.diff(keys, prepend=-1) > 0]


class FeatureIndex:
    """Ids for the features seen in training, from 1; any other feature is 0.

    Every attribute value has a number, and a feature's key packs the numbers of its parts into one
    integer. So strings are handled once for each distinct word, and all the rest is array work.
    """

    def __init__(
        self,
        templates: Sequence[str],
        columns: Sequence[str] = (),
        values: Sequence[str] = (),
        keys: Sequence[np.ndarray] = (),
    ) -> None:
        self.templates, self.columns = templates, columns
        self.values = list(values)
        self.keys = list(keys) or [np.zeros(0, np.int64) for _ in templates]  # each sorted
        self._parts = [parse_template(template, columns) for template in templates]
        self._numbers = {value: n for n, value in enumerate(values, len(_RESERVED_VALUES))}
        self._first_ids = np.cumsum([1, *map(len, self.keys)])
        self._lookups = list(map(Lookup, self.keys, self._first_ids[:-1], strict=True))

    def __len__(self) -> int:
        return int(self._first_ids[-1])

    def extended(self, text: Text) -> FeatureIndex:
        """With the features of `text` added."""
        attributes: _Attributes
        attributes = {n: (list(found), at) for n, (found, at) in self._attributes(text).items()}
        values = dict.fromkeys(chain(self.values, *(found for found, _ in attributes.values())))
        if len(values) + len(_RESERVED_VALUES) > 2**_BITS:
            raise DataError(f"over {2**_BITS:,} words, affixes and shapes; use fewer --templates")
        found = FeatureIndex(self.templates, self.columns, list(values))._keys(text, attributes)
        new_keys = (keys[np.bincount(places % len(keys)).nonzero()] for keys, places in found)
        keys = [_sorted_union(*pair) for pair in zip(self.keys, new_keys, strict=True)]
        return FeatureIndex(self.templates, self.columns, list(values), keys)

    def vectorize(self, text: Text) -> np.ndarray:
        """[N, templates] feature ids."""
        ids = np.zeros((len(self.templates), len(text.tokens)), np.int32)
        for t, (keys, places) in enumerate(self._keys(text, self._attributes(text))):
            self._lookups[t].ids(keys).astype(np.int32).take(places, out=ids[t], mode="wrap")
        return np.ascontiguousarray(ids.T)

    def name(self, feature: int) -> str:
        """A feature in words, such as `lower[-1]+shape[0] = in Xx`."""
        t = int(np.searchsorted(self._first_ids, feature, side="right")) - 1
        key = int(self.keys[t][feature - self._first_ids[t]])
        numbers = [(key >> _BITS * part) % 2**_BITS for part in range(len(self._parts[t]))]
        reserved = len(_RESERVED_VALUES)
        values = [
            _RESERVED_VALUES[n] if n < reserved else self.values[n - reserved] for n in numbers
        ]
        return f"{self.templates[t]} = {' '.join(values)}"

    @property
    def rows(self) -> list[tuple[int, int] | None]:
        """For each id, a name that `extended` keeps."""
        return [None, *((t, key) for t, keys in enumerate(self.keys) for key in keys.tolist())]

    def _attributes(self, text: Text) -> _Attributes:
        """Words share their patterns and lower cases, so each of those is looked at only once."""
        names = dict.fromkeys(name for parts in self._parts for name, _ in parts)
        wanted = {name: ATTRIBUTES[name] for name in names if name not in self.columns}
        forms = {form: distinct(map(form, text.words)) for form in dict(wanted.values())}
        return {name: distinct(text.columns[name]) for name in names if name in self.columns} | {
            name: (map(attribute, forms[form][0]), forms[form][1])
            for name, (form, attribute) in wanted.items()
        }

    def _keys(self, text: Text, attributes: _Attributes) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each template, some keys, and the place of each token's among them, [N]."""
        numbers = {}  # for each word or token, then for the sentence's start and end
        for name, (values, places) in attributes.items():
            found = np.fromiter(map(self._numbers.get, values, repeat(_UNKNOWN)), np.int64)
            numbers[name] = np.append(found[places], [_START, _END])
        tokens = np.arange(len(text.tokens))

        @cache
        def neighbours(in_column: bool, offset: int) -> np.ndarray:
            own = tokens if in_column else text.tokens.astype(np.intp)
            return next(window_iterator(own, text.lengths, [offset], -2, -1))

        for parts in self._parts:
            views = [(name in self.columns, offset) for name, offset in parts]
            if len(set(views)) == 1:  # it sees one word, so a key for each will do
                keys, places = [numbers[name] for name, _ in parts], neighbours(*views[0])
            else:
                keys = [numbers[n][neighbours(*v)] for (n, _), v in zip(parts, views, strict=True)]
                places = tokens
            yield reduce(np.add, (key << _BITS * p for p, key in enumerate(keys))), places
