"""The flags that several verbs share."""

import argparse

from ner.corpus.raw_text import DOCUMENTS
from ner.corpus.reading import ReadOptions


def add_model_flag(
    parser: argparse.ArgumentParser, meaning: str = "a run folder, an export or a hub model"
) -> None:
    """Add the flag of every verb that uses a trained tagger."""
    parser.add_argument("-m", "--model-path", metavar="MODEL", required=True, help=meaning)


def add_column_flag(parser: argparse.ArgumentParser) -> None:
    """Add the flag of everything that tags records of raw text."""
    parser.add_argument(
        "--column", default="text", metavar="KEY", help="where records hold text (default: text)"
    )


def add_unlabelled_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags of the verbs that put a model to work on text that nobody has labelled."""
    add = parser.add_argument_group("unlabelled text").add_argument
    meaning = "raw text as for `tag`, or a tokenized corpus; repeatable"
    add("--unlabelled", metavar="FILE", action="append", help=meaning)
    add("--column", metavar="KEY", help="where its records hold text (default: text)")
    add("--documents", choices=DOCUMENTS, help="what makes one text, as for `tag`")


def add_force_flag(parser: argparse.ArgumentParser) -> None:
    """Add the flag of every verb that writes a file; `files.require_new` heeds it."""
    parser.add_argument("--force", action="store_true", help="replace the output if it exists")


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that settle what a file's content leaves open."""
    group = parser.add_argument_group("reading corpora", "Ordinary files need none of these.")
    group.add_argument("--encoding", help="for files that are not Unicode, such as cp1252")
    for part in ("token", "tag"):
        group.add_argument(
            f"--{part}-column",
            metavar="COLUMN",
            help=f"where each {part} is: a number from 1, a header's name or a JSON key",
        )
    group.add_argument(
        "--tag-names",
        metavar="NAMES",
        help="what integer tags stand for, from 0 up, such as O,B-PER,I-PER",
    )


def reading_options(args: argparse.Namespace) -> ReadOptions:
    """Those flags, as keyword arguments for `read`."""
    return ReadOptions(
        encoding=args.encoding,
        token_column=args.token_column,
        tag_column=args.tag_column,
        tag_names=args.tag_names,
    )
