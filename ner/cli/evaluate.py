"""`evaluate`: a trained tagger's scores on labelled data."""

import argparse
import json
import logging
from pathlib import Path

import ner
from ner.cli.flags import add_force_flag, add_model_flag
from ner.cli.model_data import read_for_model
from ner.cli.score import add_scoring_flags
from ner.corpus.offsets import cut_alike
from ner.corpus.schemes import TOKEN
from ner.errors import DataError, SettingsError
from ner.evaluation.aligned import format_results
from ner.evaluation.scores import score
from ner.files import require_new, write_text
from ner.runs.folder import RunFolder
from ner.runs.inputs import sample_file
from ner.runs.results import report_on

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_flag(parser)
    add = parser.add_argument
    add("-d", "--data", metavar="FILE", help="labelled data (default: the bundled sample's dev)")
    add("-o", "--output", metavar="FILE", type=Path, help="write tokens, gold and guesses, aligned")
    add("--report", metavar="FILE", type=Path, help="write an HTML page of scores and mistakes")
    add_force_flag(parser)
    add_scoring_flags(parser)


def run(args: argparse.Namespace) -> None:
    data = sample_file("dev.conll") if args.data is None else args.data
    outputs, folder = [*filter(None, (args.output, args.report))], RunFolder(args.model_path)
    _check_outputs(outputs, Path(data), folder, args.force)
    gold = read_for_model(data, args)
    if args.data is None:
        logger.info("Scoring on the model-labelled sample's dev.conll; give other data with -d.")
    tagger = ner.load(args.model_path)
    guess = tagger.tag_corpus(gold)
    if (gold.scheme is TOKEN) != (guess.scheme is TOKEN):
        raise DataError(
            f"of {gold.source} and {args.model_path}, one marks entities and the other labels "
            "every token; choose the model's kind of label with --tag-column"
        )
    gold, guess = cut_alike(gold, guess)  # raw text was cut with no help from its spans
    scores = score(gold, guess, strict=args.strict)
    if unknown := [label for label in scores.types if label not in tagger.labels]:
        logger.warning(f"warning: the model lacks these types, all misses: {', '.join(unknown)}")
    if args.output:
        write_text(args.output, format_results(gold, guess))
    if args.report:
        write_text(args.report, report_on(folder, gold, guess, strict=args.strict))
    if args.json:
        print(json.dumps(scores.as_dict()))
    else:
        print(f"{scores.assignment_summary()}\n\n{scores.summary()}")


def _check_outputs(outputs: list[Path], data: Path, folder: RunFolder, force: bool) -> None:
    """Refuse, before any work is done, what cannot be written or would destroy an input."""
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise SettingsError("--output and --report name the same file; give each its own")
    for path in outputs:
        if str(path) == "-" or not (path.is_file() if path.exists() else path.parent.is_dir()):
            raise SettingsError(f"cannot write {path}; name a file in a folder that exists")
        require_new(path, force, [data, folder.record_file, *folder.model.glob("*")])
