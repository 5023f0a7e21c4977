"""Sparse hand-made features: each template gives every token one feature."""

from collections.abc import Iterator, Sequence

import numpy as np

from ner.errors import DataError
from ner.preprocessing.attributes import ATTRIBUTES, MAX_PARTS, parse_template
from ner.preprocessing.windows import Text, window_iterator

_RESERVED_VALUES = ("<UNK>", "<START>", "<END>")
_UNKNOWN, _START, _END = range(len(_RESERVED_VALUES))
_BITS = 63 // MAX_PARTS


class FeatureIndex:
    """Ids for the features seen in training, from 1; any other feature is 0.

    Every attribute value has a number, and a feature's key packs the numbers of its parts into one
    integer. So strings are handled once for each distinct word, and all the rest is array work.
    """

    def __init__(
        self, templates: Sequence[str], values: Sequence[str] = (), keys: Sequence[np.ndarray] = ()
    ) -> None:
        self.templates = templates
        self.values = list(values)
        self.keys = list(keys) or [np.zeros(0, np.int64) for _ in templates]  # each sorted
        self._parts = [parse_template(template) for template in templates]
        self._numbers = {value: n for n, value in enumerate(values, len(_RESERVED_VALUES))}
        self._first_ids = np.cumsum([1, *map(len, self.keys)])

    def __len__(self) -> int:
        return int(self._first_ids[-1])

    def extended(self, text: Text) -> "FeatureIndex":
        """With the features of `text` added."""
        attributes = self._attributes(text)
        values = dict.fromkeys(self.values + [v for found in attributes.values() for v in found])
        if len(values) + len(_RESERVED_VALUES) > 2**_BITS:
            raise DataError(f"over {2**_BITS:,} words, affixes and shapes; use fewer --templates")
        new_keys = FeatureIndex(self.templates, list(values))._keys(text, attributes)
        keys = [np.union1d(old, new) for old, new in zip(self.keys, new_keys, strict=True)]
        return FeatureIndex(self.templates, list(values), keys)

    def vectorize(self, text: Text) -> np.ndarray:
        """[N, templates] feature ids."""
        ids = np.zeros((len(self.templates), len(text.tokens)), np.int32)
        for t, keys in enumerate(self._keys(text, self._attributes(text))):
            places = np.searchsorted(self.keys[t], keys)
            known = self.keys[t].take(places, mode="clip") == keys
            ids[t] = (self._first_ids[t] + places) * known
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

    def _attributes(self, text: Text) -> dict[str, list[str]]:
        names = dict.fromkeys(name for parts in self._parts for name, _ in parts)
        return {name: list(map(ATTRIBUTES[name], text.words)) for name in names}

    def _keys(self, text: Text, attributes: dict[str, list[str]]) -> Iterator[np.ndarray]:
        """[N] keys for each template."""
        numbers = {  # for each word, then for the sentence's start and end
            name: np.array([*(self._numbers.get(v, _UNKNOWN) for v in values), _START, _END])
            for name, values in attributes.items()
        }
        offsets = sorted({offset for parts in self._parts for _, offset in parts})
        windows = window_iterator(text.tokens, text.lengths, offsets, start=-2, end=-1)
        words = dict(zip(offsets, windows, strict=True))
        for parts in self._parts:
            packed = [numbers[name][words[at]] << _BITS * p for p, (name, at) in enumerate(parts)]
            yield np.sum(packed, axis=0)
