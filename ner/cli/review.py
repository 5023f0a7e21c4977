"""`review`: labels that look wrong, or the texts to label next."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ner.cli.flags import add_force_flag, add_reading_flags, add_unlabelled_flags, reading_options
from ner.corpus.exact_json import json_lines
from ner.corpus.formats.exports import format_texts
from ner.corpus.schemes import Span
from ner.studies.review import TOP, review
from ner.studies.wrong_labels import Suspect

logger = logging.getLogger(__name__)

_CONTEXT = 8  # tokens shown on each side


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s CORPUS [--top N] [--json]\n"
        "       %(prog)s -m MODEL --unlabelled FILE [--top N] [-o FILE]"
    )
    add = parser.add_argument
    add("corpus", metavar="CORPUS", nargs="?", help="labelled data; with -m, texts not to pick")
    add("--top", metavar="N", type=int, default=TOP, help=f"at most so many (default: {TOP})")
    add("--json", action="store_true", help="print a line of JSON for each label")
    add("-m", "--model-path", metavar="MODEL", help="pick the texts that this model most needs")
    add(
        "-o",
        "--output",
        metavar="FILE",
        help=".jsonl for doccano or .json for Label Studio (default: doccano's, printed)",
    )
    add_force_flag(parser)
    add_unlabelled_flags(parser)
    add_reading_flags(parser)


def run(args: argparse.Namespace) -> None:
    found = review(
        args.corpus,
        model=args.model_path,
        unlabelled=args.unlabelled and [*map(Path, args.unlabelled)],
        top=args.top,
        output=args.output,
        force=args.force,
        column=args.column,
        documents=args.documents,
        **reading_options(args),
    )
    if args.model_path:
        text = "" if args.output else format_texts(found, "doccano")
    elif args.json:
        text = json_lines(map(_record, found))
    else:
        text = "\n".join(map(_entry, found))
    if not (found or args.model_path):
        logger.info("No label looks wrong.")
    print(text, end="")


def _record(suspect: Suspect) -> dict[str, Any]:
    def records(spans: Sequence[Span]) -> list[dict[str, Any]]:
        return [s._asdict() | {"text": " ".join(suspect.tokens[s.start : s.end])} for s in spans]

    sides = {"labelled": records(suspect.labelled), "suggested": records(suspect.suggested)}
    return vars(suspect) | {"tokens": list(suspect.tokens)} | sides


def _entry(suspect: Suspect) -> str:
    spans = [*suspect.labelled, *suspect.suggested]
    first = max(0, min(span.start for span in spans) - _CONTEXT)
    stop = max(span.end for span in spans) + _CONTEXT

    def marked(spans: Sequence[Span]) -> str:
        words = [word if word.isprintable() else repr(word)[1:-1] for word in suspect.tokens]
        for start, end, label in spans:
            words[start] = f"[{words[start]}"
            words[end - 1] += f"]{label}"
        return " ".join(["..."] * (first > 0) + words[first:stop] + ["..."] * (stop < len(words)))

    return (
        f"{suspect.file}, line {suspect.line}, sentence {suspect.sentence}: "
        f"{suspect.kind}, score {suspect.score:.1f}\n"
        f"  labelled   {marked(suspect.labelled)}\n"
        f"  suggested  {marked(suspect.suggested)}\n"
    )
