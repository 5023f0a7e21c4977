"""`shell`: type raw text, and see each sentence above its tags."""

import argparse
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import regex

import ner
from ner.cli.flags import add_model_flag
from ner.corpus.text import read_lines
from ner.evaluation.aligned import format_aligned

if TYPE_CHECKING:
    from ner.tagger import Tagger

logger = logging.getLogger(__name__)

_COLOURS = (36, 33, 32, 35, 34, 31)  # ANSI cyan, yellow, green, magenta, blue, red
_CONTROLS = regex.compile(r"[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_flag(parser)


def run(args: argparse.Namespace) -> None:
    tagger = ner.load(args.model_path)
    in_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    for text in _typed_lines() if sys.stdin.isatty() else read_lines("-"):
        sentences = [[text[a:b] for a, b in offsets] for offsets in tagger.cutter.split(text)]
        for tokens, tags in zip(sentences, tagger.tag_tokens(sentences), strict=True):
            lines = format_aligned([*map(printable, tokens)], (), [*map(printable, tags)])
            print(lines, end="\n\n", flush=True)
        if sentences and in_colour:
            print(_highlighted(tagger, text), end="\n\n", flush=True)


def printable(text: str) -> str:
    """With the characters that a terminal would obey written out, as in `\\x1b`."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _typed_lines() -> Iterator[str]:
    with suppress(ImportError):  # Windows has its own line editing
        import readline  # noqa: F401 (it gives `input` editing and history)
    end = "Ctrl-Z, then Enter," if sys.platform == "win32" else "Ctrl-D"
    logger.info(f"Type a sentence, such as: Germany's Angela Merkel flew to Paris. {end} ends.")
    while True:
        try:
            yield input("input> ")
        except UnicodeDecodeError as error:
            logger.warning(f"That was not {error.encoding} text; check the terminal's encoding.")
        except EOFError:
            print()
            return


def _highlighted(tagger: Tagger, text: str) -> str:
    """The text with each entity in its type's colour, followed by the type and the confidence."""
    parts, done = [], 0
    for entity in tagger.tag(text):
        colour = _COLOURS[tagger.labels.index(entity.label) % len(_COLOURS)]
        note = f"[{printable(entity.label)} {entity.confidence:.0%}]"
        parts.append(printable(text[done : entity.start]))
        parts.append(f"\x1b[1;{colour}m{printable(entity.text)}\x1b[22m {note}\x1b[0m")
        done = entity.end
    return "".join(parts) + printable(text[done:])
