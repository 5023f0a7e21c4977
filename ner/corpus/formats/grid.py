"""A token in each row: what all such formats share once their lines are cut into cells."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, islice

from ner.corpus.formats import layout
from ner.corpus.formats.counting import is_unspaced
from ner.corpus.formats.layout import Column
from ner.corpus.formats.shapes import Request, Tokens
from ner.corpus.sentence import Columns, Origin, Problem, Sentence
from ner.corpus.tags import is_span_tag
from ner.corpus.text import MAX_COLUMNS, MAX_SENTENCE_TOKENS, TOO_MANY_TOKENS, error_at
from ner.errors import DataError

DOCUMENT_START = "-DOCSTART-"
SAMPLE_LINES = 10_000  # a file's layout is judged by this many; the rest only has to agree
SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", " ": "spaces"}

Row = Sequence[str]
Rows = Iterator[tuple[int, Row]]  # all of one width, or boundaries; with their line numbers
NEW_SENTENCE: Row = ()
NEW_DOCUMENT: Row = []  # told from the other by identity


@dataclass
class Grid:
    """What a reader knows of its rows. It notes the rest while they are being read."""

    request: Request
    format: str
    separator: str = ""
    names: Sequence[str] = ()
    skipped: set[str] = field(default_factory=set)  # kinds of line that were not rows
    losses: list[Problem] = field(default_factory=list)

    def read(self, rows: Rows) -> list[Tokens]:
        """The sentences, once for each column of tags that is asked for."""
        sample = list(islice(rows, SAMPLE_LINES))
        rows = chain(sample, rows)
        cells = zip(*(row for _, row in sample if row), strict=True)
        names = chain(self.names, iter(str, None))  # then empty names without end
        columns = [Column(values, next(names), n) for n, values in enumerate(cells, 1)]
        if not columns:
            return [Tokens(Origin(self.format), [])]

        sentence, document = _grouping_columns(columns, sample)
        if sentence or document:
            rows = _with_breaks(rows, sentence, document)
        others = [column for column in columns if column not in (sentence, document)] or columns
        found = layout.find_layout(others, self.request)
        # A few lines of running text can be of one width, and would lose all but their first words.
        prose = self.separator == " " and len(sample) < 10 and not any(c.spans for c in columns)
        if found.doubt and prose:
            raise DataError(f"{found.doubt}, or put one token on each line if this is running text")

        spare = [c for c in columns if c is not found.tokens and c not in found.tags]
        affix, affix_name = _affix(found.tokens)
        readings = self._sentences(rows, found, spare, affix)
        unused = [str(column) for column in spare if column in others and not column.blank]
        described = [
            f"separated by {SEPARATORS[self.separator]}" if self.separator else "",
            str(found),
            f"each token less {affix_name}" if affix else "",
            f"sentences by {sentence}" if sentence else "",
        ]
        first_line = next(number for number, row in sample if row)
        origin = Origin(
            self.format,
            ", ".join(filter(None, described)),
            unused + sorted(self.skipped),
            [*found.problems(first_line), *self.losses],
            found.doubt,
        )
        return [Tokens(origin, sentences) for sentences in readings]

    def check_width(self, width: int) -> None:
        if width > MAX_COLUMNS:
            problem = f"more than {MAX_COLUMNS:,} columns; put one token on each line"
            raise DataError(f"{self.request.source}: {problem}")

    def ragged(self, number: int, line: str, width: int) -> DataError:
        """The error for a line with too few or too many cells."""
        between = f", separated by {SEPARATORS[self.separator]}" if self.separator else ""
        problem = (
            f"{line[:60]!r} does not have the file's {width} column(s){between}; "
            "give each line one token and the same columns"
        )
        return error_at(self.request.source, number, problem)

    def comment(self, line: str) -> Row | None:
        """The boundary that a comment marks, if any."""
        if line.startswith(("# newdoc", "#begin document")):
            return NEW_DOCUMENT
        self.skipped.add("comments")
        return None

    def _sentences(
        self, rows: Rows, found: layout.Layout, spare: Iterable[Column], affix: str
    ) -> list[list[Sentence]]:
        readings: list[list[Sentence]] = [[] for _ in range(len(found.tags) or 1)]
        places = {key: column.number - 1 for column in spare for key in column.keys}
        token_at, *tags_at = (column.number - 1 for column in (found.tokens, *found.tags))
        block: list[Row] = []
        numbers: list[int] = []
        document = 0
        for number, row in chain(rows, [(0, NEW_SENTENCE)]):
            if row:
                if row[token_at]:
                    block.append(row)
                    numbers.append(number)
                    if len(block) > MAX_SENTENCE_TOKENS:
                        problem = f"{TOO_MANY_TOKENS} with empty lines"
                        raise error_at(self.request.source, numbers[0], problem)
                else:
                    self.losses.append(
                        Problem("empty token", number, f"the row is {list(row)}"[:80])
                    )
                continue
            if block:
                cells = tuple(zip(*block, strict=True))
                tokens, columns = list(cells[token_at]), Columns(places, cells if places else ())
                if affix:
                    tokens = [re.sub(affix, r"\1", token) for token in tokens]
                run = range(numbers[0], numbers[-1] + 1)  # takes no memory
                lines = run if len(run) == len(numbers) else numbers
                for side, sentences in enumerate(readings):
                    tags = list(cells[tags_at[side]]) if tags_at else ()
                    sentences.append(Sentence(tokens, tags, lines[0], document, lines, (), columns))
                block, numbers = [], []
            if row is NEW_DOCUMENT and readings[0]:
                document = readings[0][-1].document + 1
        return readings


def is_comment(line: str, cells: Row, width: int, opens_sentence: bool) -> bool:
    """Whether a line that starts with `#` is a comment, and not the token `#` or a hashtag."""
    if re.fullmatch(r"# \w+ = [^\t]*", line):
        return True
    tagged = any(map(is_span_tag, cells))
    if len(cells) == width:
        remark = re.match(r"#+ |#\t.*\t$", line) and line != line.upper()
        return opens_sentence and bool(remark) and not tagged
    return "=" in line or (not tagged and bool(re.match(r"#+$|###|#.*[ \t]", line)))


def _affix(tokens: Column) -> tuple[str, str]:
    """A pattern for the word, if every token has something stuck to it; and what that is."""
    words = [word for word in tokens.counts if word]
    if len(words) > 2:
        language = re.match(r"[a-z][a-z-]{1,11}:", words[0])  # WikiANN's `en:Oslo`
        if language and all(word.startswith(language[0]) for word in words):
            return f"^{language[0]}(.)", repr(language[0])
        numbered = all(word[1:] and word[-1].isdecimal() for word in words)  # Weibo's `北0 京1`
        if numbered and tokens.share(lambda word: is_unspaced(word[:1])) > 0.5:
            return r"^(.+?)\d+$", "its place in the word"
    return "", ""


def _grouping_columns(
    columns: Sequence[Column], sample: Sequence[tuple[int, Row]]
) -> tuple[Column | None, Column | None]:
    """The columns that say which sentence and which document a row belongs to."""
    sentence, document = (
        next((column for column in columns if column.named(names) and not column.blank), None)
        for names in (layout.SENTENCE_NAMES, layout.DOCUMENT_NAMES)
    )
    blocks = sum(filled for filled, _ in groupby(bool(row) for _, row in sample))
    if not sentence and blocks == 1 and len(columns) > 2:  # nothing else marks the sentences
        sentence = next((c for c in columns if c is not document and _holds_ids(c)), None)
    return sentence, document


def _holds_ids(column: Column) -> bool:
    """Whether its values have digits and come in runs, none of which returns."""
    runs = [value for value, _ in groupby(filter(None, column.values))]
    repeats = 1 < len(runs) == len(set(runs)) < len(column.values) and not column.spans
    is_id = column.number == 1 or not column.numeric  # or it could be integer tags
    return repeats and is_id and all(re.search(r"\d", value) for value in runs)


def _with_breaks(rows: Rows, sentence: Column | None, document: Column | None) -> Rows:
    """Put a boundary wherever an id changes. An empty cell carries on the id above it."""
    marks = [(document, NEW_DOCUMENT), (sentence, NEW_SENTENCE)]
    latest: dict[Column, str] = {}
    for number, row in rows:
        if row is NEW_SENTENCE and sentence:  # an empty row then means nothing
            continue
        for column, boundary in marks:
            if row and column and row[column.number - 1] not in ("", latest.get(column)):
                latest[column] = row[column.number - 1]
                yield number, boundary
        yield number, row
