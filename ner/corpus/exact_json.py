"""JSON that comes out as it went in: no number is rounded or respelt on the way."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

# JSON may hold these as they are, but terminals obey some, and others end a line for many readers.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


@dataclass(frozen=True)
class _Spelt:
    """A number that Python would write in another way, such as 1.50 or 1e999."""

    spelling: str


def _number(spelling: str) -> float | _Spelt:
    number = float(spelling)
    return number if repr(number) == spelling else _Spelt(spelling)


parse_json = json.JSONDecoder(parse_float=_number, parse_constant=_Spelt).decode
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def json_lines(records: Iterable[dict[str, Any]]) -> str:
    """A line for each record, with letters of any script left readable."""
    lines = "".join(_json(record) + "\n" for record in records)
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", lines)


def _json(value: Any) -> str:
    try:
        return _encode(value)
    except TypeError, ValueError:  # it holds a spelt number, or a cell of Parquet or Excel
        pass
    match value:
        case dict():
            members = (f"{_encode(str(key))}: {_json(item)}" for key, item in value.items())
            return "{" + ", ".join(members) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(_json, value)) + "]"
        case _Spelt():
            return value.spelling
        case Decimal():
            return str(value)
        case float():  # NaN, which is how tables say that a value is missing
            return "null"
    return _encode(value.hex() if isinstance(value, bytes) else str(value))
