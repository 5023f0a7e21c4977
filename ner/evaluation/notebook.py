"""Entities and scores as HTML for Jupyter.

Styles are inline, since a notebook that is not trusted loses its style sheets. Text keeps the
theme's colour and backgrounds are translucent, so one markup suits light and dark themes.
"""

import zlib
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any, Protocol

# Jupyter typesets what stands between two dollar signs, except inside these classes.
_NO_MATH = "tex2jax_ignore mathjax_ignore"


class Found(Protocol):
    """An entity, by its offsets in a text."""

    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def label(self) -> str: ...
    @property
    def confidence(self) -> float: ...


def entities_html(text: str, entities: Iterable[Found]) -> str:
    """The text with its entities marked. They must not overlap; a tagger's never do."""
    parts, done = [], 0
    for entity in sorted(entities, key=lambda entity: entity.start):
        parts += [escape(text[done : entity.start]), _mark(text, entity)]
        done = entity.end
    parts.append(escape(text[done:]))
    style = "line-height: 2; white-space: pre-wrap"
    return f'<div class="{_NO_MATH}" dir="auto" style="{style}">{"".join(parts)}</div>'


def scores_html(scores: Any) -> str:
    """`Scores` as a table of each type's, in percent, with their counts."""
    per_token = scores.mode == "token"
    headers = ["precision", "recall", "F1", "gold", "found", "correct"]
    head = _row("tag" if per_token else "type", headers, cell="th")
    body = "".join(_row(label, counts.cells()) for label, counts in scores.types.items())
    foot = "" if per_token else _row("overall", scores.cells(), cell="th")
    caption = f"Token accuracy: {scores.accuracy:.2%} of {scores.confusion.tokens:,} tokens"
    if not per_token:
        caption = f"Entity scores ({scores.mode} rules). {caption}"
    return (
        f'<div class="{_NO_MATH}"><p>{caption}</p>'
        f'<table style="color: inherit"><thead>{head}</thead><tbody>{body}{foot}</tbody></table>'
        "</div>"
    )


def _mark(text: str, entity: Found) -> str:
    """One block, so that neither a line break nor right-to-left order parts words and label."""
    style = (
        "display: inline-block; padding: 0 0.3em; border-radius: 4px; line-height: 1.5; "
        f"background-color: hsla({_hue(entity.label)}, 80%, 55%, 0.3)"
    )
    return (
        f'<span style="{style}">{escape(text[entity.start : entity.end])} '
        f'<small dir="ltr"><b>{escape(entity.label)}</b> {entity.confidence:.0%}</small></span>'
    )


def _hue(label: str) -> int:
    """The same in every process, which `hash` is not."""
    return 360 * zlib.crc32(label.encode()) // 2**32


def _row(name: str, values: Sequence[str], cell: str = "td") -> str:
    style = "text-align: right; padding-left: 1em"
    cells = "".join(f'<{cell} style="{style}">{value}</{cell}>' for value in values)
    return f'<tr><th style="text-align: left">{escape(name)}</th>{cells}</tr>'
