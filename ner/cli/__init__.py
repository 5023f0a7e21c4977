"""The command line. Each verb is a module with `add_arguments(parser)` and `run(args)`."""

import argparse
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from ner import logs, machine
from ner.errors import NerError

VERBS = {
    "train": "train a tagger and keep its best model in a run folder",
    "evaluate": "score a trained tagger on labelled data",
    "tag": "find the entities in raw text, or tag a tokenized file",
    "shell": "type sentences and see their tags",
    "weights": "list a trained tagger's strongest features and transitions",
    "export": "write a tagger as a folder that runs without TensorFlow",
    "score": "score predictions against gold labels",
    "compare": "test whether one system is really better than another, or tabulate many runs",
    "sweep": "train a grid of settings over several seeds, and print a table",
    "check": "show how a corpus is understood, and what would spoil a run",
    "review": "list labels that look wrong, or pick the texts to label next",
    "convert": "rewrite a corpus in another format or tag scheme",
    "reproduce": "run published experiments and print our figures beside theirs",
    "download": "fetch a public data set",
    "embed": "train skip-gram word vectors on raw text",
}
_RUN_A_MODEL = (
    "export",
    "train",
    "evaluate",
    "tag",
    "shell",
    "weights",
    "review",
    "reproduce",
    "sweep",
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(description="Train, run and score sequence taggers.", allow_abbrev=False)
    verbs = parser.add_subparsers(metavar="VERB", required=True)
    for name, summary in VERBS.items():
        verb = verbs.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name in argv[:1]:  # only the chosen verb pays for its imports
            module = importlib.import_module(f"ner.cli.{name}")
            module.add_arguments(verb)
            verb.set_defaults(run=module.run, threads=None)
            if name in _RUN_A_MODEL:
                meaning = "use at most so many (default: the cores that this process may use)"
                verb.add_argument("--threads", type=int, metavar="N", help=meaning)
    return parser.parse_args(argv or ["--help"])


def program(argv: Sequence[str] = sys.argv[1:]) -> NoReturn:
    """`main` as a whole process, where looking for garbage among millions of objects can wait."""
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # files and pipes get UTF-8, whatever the locale
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace", newline="\n")
    status = main(argv)
    gc.freeze()  # or Python would look through them all before it exits
    sys.exit(status)


def main(argv: Sequence[str]) -> int:
    """Run one verb and return the exit status."""
    try:
        args = _parse(argv)
        with logs.sent_to(logs.screen()), machine.limited_to(args.threads):
            status: int = args.run(args) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except NerError as error:
        print(f"error: {error}", file=sys.stderr)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"error: {place}{error.strerror or error}", file=sys.stderr)
    except ModuleNotFoundError as error:  # as after `pip install ./serve`
        remedy = "run: pip install -r requirements.txt"
        print(f"error: this needs {error.name}; {remedy}", file=sys.stderr)
    except MemoryError:
        print("error: out of memory; use less data or a smaller model", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
