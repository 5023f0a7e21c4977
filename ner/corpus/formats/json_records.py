"""JSON records, a line each or in one array; or the same as Python prints them."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from ner.corpus.formats.cells import plain
from ner.corpus.text import ending, error_at

_JSON_START = re.compile(r'[\s\[]*(\{\s*"[^\t\n]*"\s*:|\[\s*"[^\t\n]*"\s*,\s*\{)')
_PYTHON_START = re.compile(
    r"""(?:\s|(?:\#|import\ |from\ ).*)*+ (?:\w+\s*=\s*)? (?:\[\s*)?
    (?: [(\[]\s* ['"][^\t\n]*?['"] \s*,\s*[{\[] | \{\s* '[^\t\n]*?' \s*: )""",
    re.VERBOSE,
)
_ARRAY_START = re.compile(r"\s*\[(?=\s*([\[{\]]|null))")
_BETWEEN_RECORDS = re.compile(r"[\s,\]]*")


def is_json(source: str, head: Sequence[str]) -> bool:
    """Whether a file is named as JSON, or its first lines open a record."""
    start = "\n".join(line[:10_000] for line in head[:50])
    opens = _JSON_START.match(start) or _PYTHON_START.match(start)
    return ending(source) in (".json", ".jsonl") or bool(opens)


def parse(lines: Iterable[str], source: str) -> Iterator[tuple[int, Any]]:
    """Each value with its line. Fractions are kept exact, as they may be written out again."""
    text = "\n".join(lines)
    decode = json.JSONDecoder(parse_float=Decimal).raw_decode
    array = _ARRAY_START.match(text)
    line, start, end = 1, 0, array.end() if array else 0
    first = True
    while (gap := _BETWEEN_RECORDS.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        if text[start] == "\ufeff":  # where two files were joined
            end = start + 1
            continue
        try:
            value, end = decode(text, start)
        except (ValueError, ArithmeticError, RecursionError) as error:
            if first and (records := _python_records(text, source)):
                yield from records
                return
            reason = getattr(error, "msg", "too deep or too large")
            raise error_at(source, line, f"not valid JSON ({reason}); mend this record") from None
        first = False
        yield line, value


def _python_records(text: str, source: str) -> list[tuple[int, Any]]:
    """The literals in a file such as spaCy's `TRAIN_DATA = [("Ada ran", {…})]`. Nothing is run."""
    if not _PYTHON_START.match(text[:500_000]):
        return []
    records, line = [], 1
    try:
        with warnings.catch_warnings(action="ignore"):  # about escapes, which are data here
            statements = ast.parse(text).body
        for statement in statements:
            line = statement.lineno
            if isinstance(statement, ast.Import | ast.ImportFrom):
                continue
            value = getattr(statement, "value", statement)
            items = getattr(value, "elts", None)
            for item in items if items and not isinstance(items[0], ast.Constant) else [value]:
                line = item.lineno
                records.append((line, plain(ast.literal_eval(item))))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
        problem = "neither JSON nor a plain list of Python; mend it, and leave only the list"
        raise error_at(source, getattr(error, "lineno", None) or line, problem) from None
    return records
