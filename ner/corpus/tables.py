"""Files with a token on each line: CoNLL columns, CoNLL-U, CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain, groupby, islice
from pathlib import Path

from ner.corpus import layout
from ner.corpus.layout import Column, Request
from ner.corpus.schemes import OUTSIDE, PREFIXES, TOKEN
from ner.corpus.sentence import Corpus, Origin, Sentence
from ner.corpus.tags import is_span_tag
from ner.corpus.text import MAX_COLUMNS, MAX_SENTENCE_TOKENS, TOO_MANY_TOKENS, error_at
from ner.errors import DataError

DOCUMENT_START = "-DOCSTART-"
SAMPLE_LINES = 10_000  # a file's layout is judged by this many; the rest only has to agree

_CONLLU = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_CONLLU_ENTITY = re.compile(r"(?:^|\|)(?:NER?|name)=([^|]+)", re.IGNORECASE)
_SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", " ": "spaces"}

Row = Sequence[str]
Rows = Iterator[tuple[int, Row]]  # with their line numbers
_NEW_SENTENCE: Row = ()
_NEW_DOCUMENT: Row = []  # told from the other by identity


def read_table(head: Sequence[str], rest: Iterable[str], request: Request) -> list[Corpus]:
    """A corpus for each column of tags that is asked for; `head` is the sample of the lines."""
    table = _Table(head, request)
    rows = table.rows(chain(head, rest))
    sample = list(islice(rows, SAMPLE_LINES))
    rows = chain(sample, rows)
    cells = zip(*(row for _, row in sample if row), strict=True)
    names = chain(table.names, iter(str, None))  # then empty names without end
    columns = [Column(values, next(names), n) for n, values in enumerate(cells, 1)]
    if not columns:
        return [Corpus([], TOKEN, request.source)]

    sentence, document = _grouping_columns(columns, sample)
    if sentence or document:
        rows = _with_breaks(rows, sentence, document)
    columns = [column for column in columns if column not in (sentence, document)] or columns
    found = layout.find_layout(columns, request)
    if table.header_line and found.tokens.share(lambda token: token.count(" ") > 1) > 0.5:
        problem = (
            f"{found.tokens} holds whole sentences; put a token on each row, or use JSON Lines"
        )
        raise DataError(f"{request.source}: {problem}")
    # A few lines of running text can be of one width, and all but their first words would be lost.
    prose = table.separator == " " and len(sample) < 10 and not any(c.spans for c in columns)
    if found.doubt and prose:
        raise DataError(f"{found.doubt}, or put one token on each line if this is running text")

    unused = [str(c) for c in columns if not (c is found.tokens or c in found.tags or c.blank)]
    readings = _sentences(rows, found, request.source)
    origin = Origin(
        table.format,
        f"separated by {_SEPARATORS[table.separator]}, {found}"
        + (f", sentences by {sentence}" if sentence else ""),
        unused + sorted(table.skipped),
        tag_error=found.doubt,
    )
    return [Corpus(sentences, TOKEN, request.source, origin) for sentences in readings]


class _Table:
    """How a file's lines divide into cells, and which lines are rows of it."""

    def __init__(self, head: Sequence[str], request: Request) -> None:
        self.request = request
        self.skipped: set[str] = set()  # the kinds of line that were neither row nor boundary
        lines = [line for line in head if line.strip(" \t") and DOCUMENT_START not in line]
        lines = [line for line in lines if line[0] != "#"][:1000] or lines
        self.header_line, self.separator, self.names = self._find_header(head)
        if not self.names:
            self.separator = _find_separator(lines, self._ends_with(".csv"))
        self.split = _splitter(self.separator, lines, bool(self.names))
        self.blank = " \t" + self.separator
        rows = [row for row in map(self.split, lines) if any(row)]
        widths = Counter(map(len, rows)).most_common(1)
        self.width = len(self.names) or (widths[0][0] if widths else 1)
        if (
            not self.names
            and self.separator == "\t"
            and len({line.count("\t") for line in lines}) == 1
        ):
            self.width = max([self.width, *map(len, rows)])  # the last cell may be mostly empty
        if self.width > MAX_COLUMNS:
            problem = f"more than {MAX_COLUMNS:,} columns; put one token on each line"
            raise DataError(f"{request.source}: {problem}")
        self.format = "csv" if self.separator in ",;" else "tsv" if self.names else "columns"

        declared = next((line for line in head[:5] if line.startswith("# global.columns")), "")
        numbered = self.width >= len(_CONLLU) and all(row[0][:1].isdecimal() for row in rows)
        self.entities_in_misc = False
        if not self.names and self.separator == "\t" and (declared or numbered):
            self.format = "conllu"
            self.names = declared.partition("=")[2].split() or list(_CONLLU)
            self.entities_in_misc = self.width == len(self.names) and any(
                _CONLLU_ENTITY.search(line.rpartition("\t")[2]) for line in head if "\t" in line
            )
            self.names += ["NER"] * self.entities_in_misc
        elif (
            self.format == "csv" and rows and not self.names and not any(map(is_span_tag, rows[0]))
        ):
            remedy = "start with a header that names them `token` and `tag`"
            flags = "or pass its names as --token-column and --tag-column"
            raise DataError(f"{request.source}: unknown columns {rows[0][:8]}; {remedy}, {flags}")

    def _ends_with(self, suffix: str) -> bool:
        return suffix in Path(self.request.source.lower()).suffixes

    def _find_header(self, head: Sequence[str]) -> tuple[int, str, list[str]]:
        """The line, separator and names of a header, which a few lines of titles may precede."""
        flags = (self.request.token_column, self.request.tag_column)
        beside_tokens = f"{layout.TAG_NAMES}|{layout.SENTENCE_NAMES}|{layout.DOCUMENT_NAMES}|id"
        for number, line in enumerate(head[:10], 1):
            for separator in () if line.startswith("# ") else _SEPARATORS:
                names = _splitter(separator, [line], True)(line[:10_000])
                if any(name == OUTSIDE or name[:2] in PREFIXES for name in names):
                    return 0, "", []  # the data has begun
                tokens = any(layout.is_name(name, layout.TOKEN_NAMES) for name in names)
                others = any(layout.is_name(name, beside_tokens) for name in names)
                flagged = any(layout.same_name(name, flag) for name in names for flag in flags)
                if len(names) > 1 and (flagged or (tokens and others)):
                    return number, separator, names
                if tokens and separator == "," and number == 1 and self._ends_with(".csv"):
                    return number, separator, names
        return 0, "", []

    def rows(self, lines: Iterable[str]) -> Rows:
        """The rows, all of one width, and the boundaries between them."""
        split = lru_cache(2**16)(self.split)  # most lines recur, and can then share their strings
        width, conllu, row = self.width, self.format == "conllu", _NEW_SENTENCE
        for number, line in islice(enumerate(lines, 1), self.header_line, None):
            cells = split(line)
            if (
                len(cells) < width
                and self.separator != " "
                and line.count(self.separator) >= width - 1
            ):
                cells = cells + [""] * (width - len(cells))  # empty ones at the end
            if not any(cells) or not line.strip(self.blank):
                row = _NEW_SENTENCE
            elif DOCUMENT_START in line and DOCUMENT_START in (*cells, line.split()[0]):
                row = _NEW_DOCUMENT
            elif line[0] == "#" and _is_comment(line, cells, width, opens_sentence=not row):
                if not line.startswith(("# newdoc", "#begin document")):
                    self.skipped.add("comments")
                    continue
                row = _NEW_DOCUMENT
            elif self.header_line:
                if cells == self.names:  # where two files were joined
                    continue
                row = cells + [""] * (width - len(cells))  # spreadsheets drop empty cells
                if any(row[width:]):
                    raise self._ragged(number, line)
                row = row[:width]
            elif len(cells) != width:
                raise self._ragged(number, line)
            elif conllu and ("-" in cells[0] or "." in cells[0]):
                self.skipped.add("multiword tokens and empty nodes")
                continue
            elif self.entities_in_misc:
                entity = _CONLLU_ENTITY.search(cells[-1])
                row = [
                    *cells[:-1],
                    _CONLLU_ENTITY.sub("", cells[-1]),
                    entity[1] if entity else OUTSIDE,
                ]
            else:
                row = cells
            yield number, row

    def _ragged(self, number: int, line: str) -> DataError:
        problem = (
            f"{line[:60]!r} does not have the file's {self.width} column(s), separated by "
            f"{_SEPARATORS[self.separator]}; give each line one token and the same columns"
        )
        return error_at(self.request.source, number, problem)


def _find_separator(lines: Sequence[str], named_csv: bool) -> str:
    """What separates the cells of a file with no header. Commas are more often tokens."""

    def mostly(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line[:1000].strip())) for line in lines) >= len(
            lines
        )

    if mostly("\t"):
        return "\t"
    for mark in ";,":
        if mostly(mark if named_csv else rf'\S{mark}"?(O|[BIESLU]-[\w-]+)"?$'):
            return mark
    return " "


def _splitter(separator: str, lines: Sequence[str], header: bool) -> Callable[[str], list[str]]:
    if separator == " ":
        return _split_spaces
    if separator != "\t":
        return partial(_split_csv, separator=separator)
    # Quotes are mostly tokens; they wrap cells only in what a spreadsheet or the like wrote.
    quoted = header or all(re.fullmatch(r'"[^\t]+"\t.*"', line) for line in lines)
    exact, aligned = (partial(_split_tabs, gap=gap, quoted=quoted) for gap in ("\t", "\t+"))
    if header or not any("\t\t" in line for line in lines):
        return exact
    return min(exact, aligned, key=lambda split: len({len(split(line)) for line in lines}))


def _split_spaces(line: str) -> list[str]:
    return re.findall(r"[^ \t]+", line)  # `str.split` would also cut at no-break spaces


def _split_tabs(line: str, gap: str, quoted: bool) -> list[str]:
    line = line.rstrip(" \t")
    if "\t" not in line and is_span_tag(line.rpartition(" ")[2]):  # a line typed in by hand
        return _split_spaces(line)
    cells = [cell.strip(" ") or cell for cell in re.split(gap, line)]
    if quoted:
        return [c[1:-1].replace('""', '"') if re.fullmatch('".*"', c) else c for c in cells]
    return cells


def _split_csv(line: str, separator: str) -> list[str]:
    cells = line.split(separator)
    if '"' in line:
        with suppress(csv.Error):  # then the quote is a token that nobody escaped
            cells = next(
                csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True)
            )
    cells = [cell.strip(" \t") for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_comment(line: str, cells: Row, width: int, opens_sentence: bool) -> bool:
    """Whether a line that starts with `#` is a comment, and not the token `#` or a hashtag."""
    if re.fullmatch(r"# \w+ = [^\t]*", line):
        return True
    tagged = any(map(is_span_tag, cells))
    if len(cells) == width:
        return opens_sentence and line.startswith("# ") and not tagged and line != line.upper()
    return "=" in line or (not tagged and bool(re.match(r"#+$|#.*[ \t]", line)))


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
    marks = [(document, _NEW_DOCUMENT), (sentence, _NEW_SENTENCE)]
    latest: dict[Column, str] = {}
    for number, row in rows:
        if row is _NEW_SENTENCE and sentence:  # an empty row then means nothing
            continue
        for column, boundary in marks:
            if row and column and row[column.number - 1] not in ("", latest.get(column)):
                latest[column] = row[column.number - 1]
                yield number, boundary
        yield number, row


def _sentences(rows: Rows, found: layout.Layout, source: str) -> list[list[Sentence]]:
    """Gather rows into sentences, once for each column of tags."""
    readings: list[list[Sentence]] = [[] for _ in range(len(found.tags) or 1)]
    block: list[Row] = []
    numbers: list[int] = []
    document = 0
    for number, row in chain(rows, [(0, _NEW_SENTENCE)]):
        if row:
            block.append(row)
            numbers.append(number)
            if len(block) > MAX_SENTENCE_TOKENS:
                raise error_at(source, numbers[0], f"{TOO_MANY_TOKENS} with empty lines")
            continue
        if block:
            cells = list(zip(*block, strict=True))
            tokens, *tags = (list(cells[c.number - 1]) for c in (found.tokens, *found.tags))
            if "" in tokens:
                problem = "the token is empty; fill it in or remove the line"
                raise error_at(source, numbers[tokens.index("")], problem)
            run = range(numbers[0], numbers[-1] + 1)  # takes no memory
            lines = run if len(run) == len(numbers) else numbers
            for sentences, column in zip(readings, tags or [[]], strict=True):
                sentences.append(Sentence(tokens, column or (), numbers[0], document, lines))
            block, numbers = [], []
        if row is _NEW_DOCUMENT and readings[0]:
            document = readings[0][-1].document + 1
    return readings
