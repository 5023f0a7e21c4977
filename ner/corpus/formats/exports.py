"""Text with character spans, as doccano and Label Studio import it."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, groupby, pairwise
from typing import Any

from ner.corpus.exact_json import json_lines
from ner.corpus.formats.counting import is_unspaced
from ner.corpus.schemes import Span
from ner.corpus.sentence import Corpus, LabelledText

TOOLS = {"doccano": ".jsonl", "label-studio": ".json"}  # with the ending that each imports


def as_texts(corpus: Corpus) -> Iterator[LabelledText]:
    """A corpus's raw texts; or, if it has only tokens, each sentence as a text."""
    if corpus.texts:
        yield from corpus.texts
        return
    several = bool(corpus.documents())
    for sentence, spans in zip(corpus, corpus.spans(), strict=True):
        tokens = sentence.tokens
        # Chinese is written without spaces, however it was cut into words.
        gaps = [
            "" if is_unspaced(one[-1:]) and is_unspaced(other[:1]) else " "
            for one, other in pairwise(tokens)
        ]
        pieces = [token + gap for token, gap in zip(tokens, [*gaps, ""], strict=False)]
        starts = list(accumulate(map(len, pieces), initial=0))
        ends = [start + len(token) for start, token in zip(starts, tokens, strict=False)]
        unknown = []
        for tag, run in groupby(range(len(sentence.tags)), sentence.tags.__getitem__):
            if tag == corpus.scheme.unknown:
                positions = list(run)
                unknown.append((starts[positions[0]], ends[positions[-1]]))
        yield LabelledText(
            "".join(pieces),
            [Span(starts[start], ends[end - 1], label) for start, end, label in spans],
            sentence.line,
            unknown=unknown,
            fields={"document": sentence.document} if several else None,
        )


def format_texts(texts: Iterable[LabelledText], tool: str, guessed: bool = False) -> str:
    """A whole file for one of `TOOLS`. Each text keeps its other fields."""
    if tool == "doccano":
        return json_lines(map(_doccano_record, texts))
    lines = json_lines(_label_studio_task(text, guessed) for text in texts)
    return "[\n" + lines.rstrip("\n").replace("\n", ",\n") + "\n]\n"


def _doccano_record(labelled: LabelledText) -> dict[str, Any]:
    """doccano hands offsets to the browser as they are, so they count UTF-16 units."""
    text = labelled.text
    units = list(accumulate((1 + (ord(character) > 0xFFFF) for character in text), initial=0))
    spans = [[units[start], units[end], label] for start, end, label in labelled.spans]
    record = _beside(labelled.fields, text=text, label=spans)
    if units[-1] > len(text):  # by this key of doccano's own exports, a reader knows the units
        record.setdefault("Comments", [])
    return record


def _label_studio_task(labelled: LabelledText, guessed: bool) -> dict[str, Any]:
    """With the names of Label Studio's template for entities. It shows spans by code points."""
    text = labelled.text
    result = [
        {
            "id": f"span{number}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {"start": start, "end": end, "text": text[start:end], "labels": [label]},
        }
        for number, (start, end, label) in enumerate(labelled.spans, 1)
    ]
    task: dict[str, Any] = {"data": _beside(labelled.fields, text=text)}
    if guessed or labelled.unknown:  # a labelling with gaps is only a start for somebody
        return task | {"predictions": [{"result": result}]} if result else task
    return task | {"annotations": [{"result": result}]}


def _beside(fields: Mapping[str, Any] | None, **own: Any) -> dict[str, Any]:
    """A field whose name the tool needs for something else is kept under another."""
    return {f"original_{k}" if k in own else k: v for k, v in (fields or {}).items()} | own
