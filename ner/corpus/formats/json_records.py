"""JSON records, a line each or in one array."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from ner.corpus.text import error_at

_JSON_START = re.compile(r'[\s\[]*(\{\s*"[^\t\n]*"\s*:|\[\s*"[^\t\n]*"\s*,\s*\{)')
_ARRAY_START = re.compile(r"\s*\[(?=\s*([\[{\]]|null))")
_BETWEEN_RECORDS = re.compile(r"[\s,\]]*")


def is_json(source: str, head: Sequence[str]) -> bool:
    """Whether a file is named as JSON, or its first lines open a record."""
    start = "\n".join(line[:10_000] for line in head[:50])
    return source.lower().endswith((".json", ".jsonl")) or bool(_JSON_START.match(start))


def parse(lines: Iterable[str], source: str) -> Iterator[tuple[int, Any]]:
    """Each value with its line. Fractions are kept exact, as they may be written out again."""
    text = "\n".join(lines)
    decode = json.JSONDecoder(parse_float=Decimal).raw_decode
    array = _ARRAY_START.match(text)
    line, start, end = 1, 0, array.end() if array else 0
    while (gap := _BETWEEN_RECORDS.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        if text[start] == "\ufeff":  # where two files were joined
            end = start + 1
            continue
        try:
            value, end = decode(text, start)
        except (ValueError, ArithmeticError, RecursionError) as error:
            reason = getattr(error, "msg", "too deep or too large")
            raise error_at(source, line, f"not valid JSON ({reason}); mend this record") from None
        yield line, value
