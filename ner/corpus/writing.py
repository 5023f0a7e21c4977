"""Writing a corpus in a form that reads back."""

from pathlib import Path

from ner.corpus.sentence import Corpus
from ner.corpus.text import FilePath
from ner.files import write_text


def format_columns(corpus: Corpus, *more_tag_columns: Corpus) -> str:
    """A line per token: the token, its tag, and its tag in each further corpus, between tabs."""
    lines, document = [], 0
    for sentence, *others in zip(corpus, *more_tag_columns, strict=True):
        tags = [each.tags for each in (sentence, *others) if each.tags]
        if sentence.document != document:
            lines += ["-DOCSTART-" + "\tO" * len(tags), ""]
        document = sentence.document
        lines += [*map("\t".join, zip(sentence.tokens, *tags, strict=True)), ""]
    return "".join(line + "\n" for line in lines)


def write(corpus: Corpus, path: FilePath) -> None:
    """Write a corpus in the format that the path's ending names."""
    write_text(Path(path), format_columns(corpus))
