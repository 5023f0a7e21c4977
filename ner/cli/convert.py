"""`convert`: the same corpus in another format or tag scheme."""

import argparse
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from ner.cli.flags import add_force_flag, add_reading_flags, reading_options
from ner.corpus.checking import illegal_sequences
from ner.corpus.formats.exports import TOOLS, as_texts
from ner.corpus.formats.writing import tool_for, write, write_texts
from ner.corpus.reading import read, read_with_any_tags, without_unlabelled
from ner.corpus.schemes import SCHEMES, TOKEN
from ner.corpus.sentence import Corpus
from ner.errors import DataError, SettingsError
from ner.files import require_new

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN", help="a corpus in any format that can be read")
    parser.add_argument(
        "output",
        metavar="OUT",
        type=Path,
        help="ends in .conll, .conllu, .jsonl or .json (Label Studio), then maybe .gz",
    )
    parser.add_argument(
        "--scheme",
        type=str.lower,
        choices=[name for name in SCHEMES if name != TOKEN.name],
        help="rewrite the tags in this scheme (default: leave them as they are)",
    )
    parser.add_argument(
        "--format", choices=TOOLS, help="write text with character spans, for import into this tool"
    )
    add_force_flag(parser)
    add_reading_flags(parser)


def run(args: argparse.Namespace) -> None:
    require_new(args.output, args.force, [args.input])
    tool = tool_for(args.output, args.format)
    if tool and args.scheme:
        raise SettingsError(f"{tool} takes spans, which have no scheme; leave out --scheme")
    options = reading_options(args)
    corpus = (
        read(args.input, **options) if args.scheme else read_with_any_tags(args.input, **options)
    )
    if tool:
        _export(corpus, args.output, tool)
        return
    corpus = without_unlabelled(corpus)
    write(corpus.in_scheme(SCHEMES[args.scheme]) if args.scheme else corpus, args.output)
    logger.info(f"Wrote {len(corpus):,} sentence(s) to {args.output}")
    _name_unused(corpus.origin.unused)
    if denied := sum(len(sentence.denied) for sentence in corpus):
        logger.warning(f"{args.output} cannot hold {denied:,} rejected span(s)")
    if args.scheme and (illegal := list(illegal_sequences(corpus))):
        first = f"the first on line {illegal[0].line}: {illegal[0].detail}"
        logger.warning(f"Repaired {len(illegal):,} illegal tag sequence(s), {first}")
    for loss in _losses(corpus, args.output):
        logger.warning(f"{args.output} {loss}")


def _export(corpus: Corpus, path: Path, tool: str) -> None:
    """Text with spans. Records that nobody has labelled go along, to be labelled there."""
    texts = list(as_texts(corpus))
    labelled = any(sentence.tags for sentence in corpus)
    write_texts(texts, path, tool, guessed=not labelled)
    logger.info(f"Wrote {len(texts):,} text(s) to {path}")
    if not corpus.texts:
        _name_unused(corpus.origin.unused)
    if partial := [text.line for text in texts if text.unknown]:
        first = f"the first on line {partial[0]}"
        logger.warning(f"{len(partial):,} text(s) are not wholly labelled, {first}; finish them")


def _name_unused(unused: Sequence[str]) -> None:
    if unused:
        logger.warning(f"Not carried over: {', '.join(unused)}")


def _losses(corpus: Corpus, path: Path) -> Iterator[str]:
    """Read the new file back, so that nothing it fails to hold can go unsaid."""
    try:
        copy = read_with_any_tags(path)
    except DataError as error:
        yield f"does not read back as it is ({error})"
        return
    if len(copy) != len(corpus):
        yield f"reads back as {len(copy):,} sentence(s), not {len(corpus):,}; use .jsonl"
        return
    changed = [
        (sentence.line_of(position), token)
        for sentence, twin in zip(corpus, copy, strict=True)
        for position, token in enumerate(sentence.tokens)
        if token not in twin.tokens[position : position + 1]
    ]
    if changed:
        line, token = changed[0]
        first = f"the first on line {line}: {token[:40]!r}"
        yield f"cannot hold {len(changed):,} token(s) as they are, {first}; .jsonl can"
    lost = [
        sentence.line_of(span.start)
        for sentence, spans, kept in zip(corpus, corpus.spans(), copy.spans(), strict=True)
        for span in sorted(set(spans).difference(kept))
    ]
    if lost:
        hint = "the schemes io and bare merge neighbours of one type"
        yield f"cannot hold {len(lost):,} span(s) as they are, the first on line {lost[0]} ({hint})"
