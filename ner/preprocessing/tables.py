"""The arrays that have a row for each distinct word."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from ner.preprocessing.words import FIRST_WORD

Vectorize = Callable[[Sequence[str]], np.ndarray]


class WordTables(Mapping[str, np.ndarray]):
    """By feature, a row for each of `Text.rows`. A table is made when it is first asked for."""

    def __init__(self, words: Sequence[str] = ()) -> None:
        self.words = list(words)
        self._recipes: dict[str, Vectorize] = {}
        self._made: dict[str, np.ndarray] = {}
        self._making = threading.Lock()

    def with_table(self, name: str, vectorize: Vectorize) -> WordTables:
        more = WordTables(self.words)
        more._recipes, more._made = self._recipes | {name: vectorize}, dict(self._made)
        return more

    def __getitem__(self, name: str) -> np.ndarray:
        with self._making:
            if name not in self._made:
                self._made[name] = self._recipes[name](self.words)
            return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._recipes)

    def __len__(self) -> int:
        return len(self._recipes)

    def part(self, rows: slice) -> dict[str, np.ndarray]:
        """Some rows of each table, without making the whole of it."""
        special = min(rows.start, FIRST_WORD)  # a feature expects those rows first
        words = self.words[:special] + self.words[rows]
        return {
            name: self._made[name][rows] if name in self._made else vectorize(words)[special:]
            for name, vectorize in self._recipes.items()
        }
