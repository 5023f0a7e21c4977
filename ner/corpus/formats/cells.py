"""What a cell of a table holds: a word, a number, or a whole list written out as text."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from ner.corpus.formats import layout
from ner.corpus.formats.layout import is_name
from ner.corpus.formats.marks import holds_spans

# NumPy prints a list with no commas, and Python would read its strings as one.
_ITEM = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+"""
_NUMPY_LIST = re.compile(rf"\[\s*(?:(?:{_ITEM})\s+)+(?:{_ITEM})\s*\]")
_BARE_LIST = re.compile(r"\[[\w-]+(, ?[\w-]+)*\]")


def is_nested(cell: str) -> bool:
    return cell[:1] + cell[-1:] in ("[]", "{}") and len(cell) > 1


def with_lists(rows: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """Records whose lists and spans are no longer text."""
    for number, row in rows:
        yield number, {k: _value(k, v) for k, v in row.items()} if isinstance(row, dict) else row


def hides_labels(rows: Iterable[dict[str, Any]]) -> bool:
    """Whether records hold labels written out as text, as they do after `tag` on a CSV file."""
    for row in rows:
        for key, cell in row.items():
            named = is_name(key, f"{layout.TAG_NAMES}|spans")
            if (value := _value(key, cell)) is not cell and (named or holds_spans(value)):
                return True
    return False


def _value(key: str, cell: Any) -> Any:
    """A text that only looks like a list stays as it is."""
    if not (isinstance(cell, str) and is_nested(cell.strip())):
        return cell
    value = _parse(cell.strip())
    if is_name(key, layout.TEXT_NAMES):
        words = isinstance(value, list) and value and isinstance(value[0], str)
        return value if words and cell.lstrip("[ ")[0] in "'\"" else cell
    return value if isinstance(value, list) or holds_spans(value) else cell


def _parse(cell: str) -> Any:
    """The list or object in a cell, as JSON, Python or NumPy writes it; else None."""
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    if _NUMPY_LIST.fullmatch(cell):
        cell = f"[{','.join(re.findall(_ITEM, cell))}]"
    with suppress(ValueError, SyntaxError, TypeError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about escapes, which are data here
        return plain(ast.literal_eval(cell))
    return re.findall(r"[\w-]+", cell) if _BARE_LIST.fullmatch(cell) else None


def plain(value: Any) -> Any:
    """A value as JSON would hold it: arrays and tuples become lists, and NaN becomes None."""
    if type(value) in (str, int):
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if str(value) in ("nan", "<NA>", "NaT") and not isinstance(value, str) else value


def as_text(cell: Any) -> str:
    """A cell as a spreadsheet shows it."""
    if isinstance(cell, float | Decimal) and abs(float(cell)) < 1e15 and cell == int(cell):
        cell = int(cell)
    return "" if cell is None else str(cell)
