"""Writing a corpus in a form that reads back."""

import gzip
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from ner.corpus.formats.exports import TOOLS, as_texts, format_texts
from ner.corpus.formats.grid import DOCUMENT_START
from ner.corpus.schemes import OUTSIDE, TOKEN
from ner.corpus.sentence import Corpus, LabelledText, Sentence
from ner.corpus.text import FilePath, ending
from ner.errors import SettingsError
from ner.files import replacing

_BREAKS_A_ROW = re.compile(r"[\t\n\r\0]|^ | $|^$")


def format_columns(corpus: Corpus, *more_tag_columns: Corpus) -> str:
    """A line per token: the token, its tag, and its tag in each further corpus, between tabs."""
    lines = []
    for (opens, sentence), *others in zip(_documents(corpus), *more_tag_columns, strict=True):
        tags = [_cells(each.tags) for each in (sentence, *others) if each.tags]
        tokens = _cells(sentence.tokens)
        if not tags:  # with no tab on the line, a space would pass for the separator
            tokens = [token.replace(" ", "_") for token in tokens]
        if opens:
            lines += ["\t".join([DOCUMENT_START, *[OUTSIDE] * len(tags)]), ""]
        lines += [*map("\t".join, zip(tokens, *tags, strict=True)), ""]
    return _joined(lines)


def format_conllu(corpus: Corpus) -> str:
    """CoNLL-U, with labels of single tokens as UPOS and tags of spans as `NER=` in MISC."""
    lines = []
    for number, (opens, sentence) in enumerate(_documents(corpus), 1):
        tokens = _cells(sentence.tokens)
        lines += ["# newdoc"] * opens + [f"# sent_id = {number}", f"# text = {' '.join(tokens)}"]
        tags = _cells(sentence.tags) or ["_"] * len(tokens)
        for index, (token, tag) in enumerate(zip(tokens, tags, strict=True), 1):
            upos, misc = (tag, "_") if corpus.scheme is TOKEN else ("_", f"NER={tag}")
            lines.append("\t".join([str(index), token, "_", upos, *"_____", misc]))
        lines.append("")
    return _joined(lines)


def format_jsonl(corpus: Corpus) -> str:
    """A record per sentence: `tokens`, `tags`, and `document` if there are several."""
    several = any(opens for opens, _ in _documents(corpus))
    lines = []
    for sentence in corpus:
        record: dict[str, object] = {"tokens": list(sentence.tokens)}
        if sentence.tags:
            record["tags"] = list(sentence.tags)
        if several:
            record["document"] = sentence.document
        lines.append(json.dumps(record, ensure_ascii=False))
    return _joined(lines)


_FORMATS: dict[str, Callable[[Corpus], str]] = {
    **dict.fromkeys((".conll", ".tsv", ".txt", ".bio", ".iob", ".iob2"), format_columns),
    ".conllu": format_conllu,
    ".jsonl": format_jsonl,
}


def write(corpus: Corpus, path: FilePath, tool: str | None = None) -> None:
    """Write a corpus as UTF-8 in the format that the path's ending names; `.gz` may follow it.

    For a `tool`, or under its ending `.json`, that is text with character spans.
    """
    if tool := tool_for(path, tool):
        write_texts(as_texts(corpus), path, tool)
    elif ending(path) in _FORMATS:
        _save(_FORMATS[ending(path)](corpus), path)
    else:
        raise SettingsError(f"{path}: unknown format; end the name in {', '.join(_FORMATS)}, .json")


def write_texts(
    texts: Iterable[LabelledText], path: FilePath, tool: str | None = None, guessed: bool = False
) -> None:
    """Write texts for import into an annotation tool: Label Studio for `.json`, else doccano.

    If the spans are `guessed`, Label Studio shows them as predictions, for somebody to correct.
    """
    _save(format_texts(texts, tool_for(path, tool) or "doccano", guessed), path)


def tool_for(path: FilePath, tool: str | None) -> str | None:
    """The annotation tool that a file is meant for, if any."""
    if tool and ending(path) != TOOLS[tool]:
        raise SettingsError(f"{path}: {tool} imports files that end in {TOOLS[tool]}; rename it")
    return "label-studio" if ending(path) == TOOLS["label-studio"] else tool


def _save(text: str, path: FilePath) -> None:
    content, zipped = text.encode(), Path(path).suffix.lower() == ".gz"
    with replacing(Path(path)) as scratch:
        scratch.write_bytes(gzip.compress(content, 6, mtime=0) if zipped else content)


def _documents(corpus: Corpus) -> Iterator[tuple[bool, Sentence]]:
    """Each sentence, after whether it opens one of several documents."""
    several = len({sentence.document for sentence in corpus}) > 1
    latest = None
    for sentence in corpus:
        yield several and sentence.document != latest, sentence
        latest = sentence.document


def _cells(values: Sequence[str]) -> list[str]:
    """Values with `_` for whatever a tab-separated cell cannot hold."""
    return [
        v if v.isprintable() and v and " " not in v else _BREAKS_A_ROW.sub("_", v) for v in values
    ]


def _joined(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
