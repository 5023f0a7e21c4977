"""`TagSet.spans` and `TagSet.answer` for many sentences at once, which is ten times as fast.

A `path` holds the tag ids of N tokens: those of sentences of these `lengths`, end to end.
"""

import numpy as np

from ner.corpus.schemes import Span
from ner.preprocessing.tagset import TagSet


class Answers:
    def __init__(self, tagset: TagSet) -> None:
        self._tagset, self._continues = tagset, tagset.continues()
        self._tags = np.array(tagset.tags, object)
        self._types = np.array([tagset.inner.split(tag)[1] for tag in tagset.tags], object)
        self._is_typed = np.array([label is not None for label in self._types])

    def spans(self, path: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each span's sentence, its start and end among the N tokens, and its type."""
        stops = lengths.cumsum()
        apart = np.ones(len(path) + 1, bool)  # at the gap before each token, and after the last
        apart[1:-1] = ~self._continues[path[:-1], path[1:]]
        apart[stops] = True
        typed = self._is_typed[path]
        [starts], [lasts] = (typed & apart[:-1]).nonzero(), (typed & apart[1:]).nonzero()
        return stops.searchsorted(starts, "right"), starts, lasts + 1, self._types[path[starts]]

    def tags(self, path: np.ndarray, lengths: np.ndarray) -> list[list[str]]:
        """Each sentence's tags in the outer scheme."""
        if self._tagset.inner is self._tagset.outer:
            tags, stops = self._tags[path].tolist(), lengths.cumsum()
        else:  # written as one long sentence, with a gap after each so that no spans touch
            gaps, starts, ends, types = self.spans(path, lengths)
            spans = map(Span, (starts + gaps).tolist(), (ends + gaps).tolist(), types, strict=True)
            tags = self._tagset.outer.encode(spans, len(path) + len(lengths))
            stops = lengths.cumsum() + np.arange(len(lengths))
        return [tags[a:b] for a, b in zip((stops - lengths).tolist(), stops.tolist(), strict=True)]
