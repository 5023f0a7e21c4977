"""Finding many integers among many others, several times as fast as by bisection alone."""

from functools import cached_property

import numpy as np

FEW_KEYS = 200  # for which bisection is the faster way
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ / φ: a product with it has well-mixed top bits
_CROWDED = -1


class Lookup:
    """A hash table over sorted keys. Where two keys share a slot, bisection decides."""

    def __init__(self, keys: np.ndarray, first_id: int) -> None:
        self._keys, self._first_id = keys, np.int32(first_id)
        self._bits = max(10, len(keys).bit_length() + 2)  # four to eight slots for each key

    def ids(self, wanted: np.ndarray) -> np.ndarray:
        """Each one's place among the keys, counted from the first id; 0 if it is not there."""
        if len(wanted) <= FEW_KEYS:
            places = self._keys.searchsorted(wanted)
        else:
            places = self._table.take(self._slots(wanted))
            [crowded] = (places == _CROWDED).nonzero()
            places[crowded] = self._keys.searchsorted(wanted[crowded])
        return (places + self._first_id) * (self._keys.take(places, mode="clip") == wanted)

    def _slots(self, keys: np.ndarray) -> np.ndarray:
        return (keys.view(np.uint64) * _GOLDEN >> np.uint64(64 - self._bits)).view(np.int64)

    @cached_property
    def _table(self) -> np.ndarray:
        slots, places = self._slots(self._keys), np.arange(len(self._keys))
        table = np.zeros(2**self._bits, np.int32)
        table[slots] = places
        table[slots[table[slots] != places]] = _CROWDED
        return table
