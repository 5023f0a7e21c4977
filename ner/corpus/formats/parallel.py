"""Two files in step: a sentence on each line of one, and its tags on that line of the other."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from ner.corpus.formats.conll import split_spaces
from ner.corpus.formats.grid import NEW_SENTENCE, Grid, Row
from ner.corpus.formats.shapes import Found, Request
from ner.corpus.formats.token_lists import length_problem
from ner.corpus.text import error_at, read_lines

_ENDINGS = (("seq.in", "seq.out"), ("words.txt", "tags.txt"), ("sentences.txt", "labels.txt"))


def find_pair(path: Path) -> tuple[Path, Path] | None:
    """The two files, given either of them or their folder."""
    for endings in _ENDINGS:
        if path.is_dir():
            stem = f"{path}/"
        elif ending := next(filter(path.name.endswith, endings), ""):
            stem = str(path).removesuffix(ending)
        else:
            continue
        words, tags = (Path(stem + ending) for ending in endings)
        if words.is_file() and tags.is_file():
            return words, tags
    return None


def read(words: Path, tags: Path, request: Request) -> Found:
    def rows() -> Iterator[tuple[int, Row]]:
        files = (read_lines(path, request.encoding, bounded=True) for path in (words, tags))
        for number, lines in enumerate(zip_longest(*files, fillvalue=""), 1):
            tokens, labels = map(split_spaces, lines)
            if len(tokens) != len(labels):
                problem = length_problem(tokens, labels) or f"no tags for that line of {words.name}"
                raise error_at(str(tags), number, problem)
            yield from ((number, pair) for pair in zip(tokens, labels, strict=True))
            yield number, NEW_SENTENCE

    request = request._replace(token_column=1, tag_column=2)
    return Grid(request, "parallel files", names=(words.name, tags.name)).read(rows())
