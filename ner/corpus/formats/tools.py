"""What annotation tools wrap around their records, and how they say who has seen one."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, zip_longest
from typing import Any

from ner.corpus.formats.counting import TOKENS, UTF16, Counting
from ner.corpus.formats.layout import TEXT_NAMES, TOKEN_NAMES, is_name
from ner.corpus.formats.shapes import Record
from ner.corpus.text import error_at

# Keys under which one object holds a whole corpus: NER Annotator's, Rasa's, and the usual ones.
_WRAPPERS = ("annotations", "rasa_nlu_data", "common_examples", "examples", "data", "records")


class Task(dict[str, Any]):
    """A task of Label Studio as a flat record. Its `annotations` are None if it has none."""

    disputed = False  # whether its annotators disagree


def unwrap(values: Iterable[tuple[int, Any]], source: str) -> Iterator[Record]:
    """Flat records, out of whatever a file holds."""
    for line, value in values:
        if type(value) is dict and (
            type(value.get("text")) is str or _is_words(value.get("tokens"))
        ):
            yield line, value  # as nearly all are
            continue
        for record in _flat(value):
            if not isinstance(record, dict):
                raise error_at(source, line, 'expected a record such as {"tokens": …, "tags": …}')
            yield line, record


def _flat(value: Any) -> Iterable[Any]:
    if value is None:  # NER Annotator's place for a text that was skipped
        return []
    if not isinstance(value, dict):
        match value:
            case [str(text), dict(labels)]:  # as spaCy's training examples are written
                return [labels | {"text": text}]
            case [str(text), [] | [list(), *_] as spans]:
                return [{"text": text, "entities": spans}]
            case [[str(), str(), *_], *_] if all(map(_is_words, value)):  # NLTK's (word, tag) pairs
                return [{"tokens": [row[0] for row in value], "tags": [row[-1] for row in value]}]
        return [value]
    if isinstance(value.get("data"), dict):
        return [_task(value)]
    match value:
        case {"task": {"data": dict()} as task, "result": list()}:  # Label Studio's cloud storage
            return [_task(task | {"annotations": [value]})]
        case {"paragraphs": [{"sentences": list()}, *_]}:
            return _spacy_sentences(value)
        case {"sentences": [list(), *_] as sentences, "ner": list(spans)}:
            return _dygie_sentences(sentences, spans)
    texts = [inner for key, inner in value.items() if is_name(key, f"{TOKEN_NAMES}|{TEXT_NAMES}")]
    if any(isinstance(inner, str) or _is_words(inner) for inner in texts):
        return [value]
    for inner in map(value.get, _WRAPPERS):
        if isinstance(inner, dict) and not inner.keys().isdisjoint(_WRAPPERS):
            return _flat(inner)
        if isinstance(inner, list) and any(map(_is_record, inner[:100])):
            return [record for item in inner for record in _flat(item)]
    if texts and all(isinstance(column, dict) for column in value.values()):  # pandas' default
        return [{key: column.get(row) for key, column in value.items()} for row in texts[0]]
    by_key = texts and all(isinstance(column, list) for column in value.values())
    if by_key and any(map(_is_words, texts[0])):  # the sentences in one list, their tags in another
        return [dict(zip(value, row, strict=True)) for row in zip_longest(*value.values())]
    return [value]


def _is_words(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], str)


def _is_record(item: Any) -> bool:
    """Whether this is a text with its labels, and not a span that quotes one."""
    match item:
        case [str(), dict()]:
            return True
        case dict() if item.keys().isdisjoint(("start", "start_offset")):
            return any(is_name(key, f"{TOKEN_NAMES}|{TEXT_NAMES}") for key in item)
    return False


def _dicts(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _task(task: dict[str, Any]) -> Task:
    """Of several annotations, the one marked as ground truth counts, or else the latest."""
    record = Task({key: task[key] for key in ("id", "meta") if task.get(key)} | task["data"])
    annotations = _dicts(task.get("annotations", task.get("completions")))
    done = [one for one in annotations if not (one.get("was_cancelled") or one.get("skipped"))]
    done.sort(key=lambda one: (bool(one.get("ground_truth")), str(one.get("updated_at") or "")))
    results = [_regions(annotation) for annotation in done]
    record["annotations"] = results[-1] if results else None
    record.disputed = len({str(sorted(map(_identity, result))) for result in results}) > 1
    if predictions := _dicts(task.get("predictions")):
        record["predictions"] = _regions(predictions[-1])
    record.update({key: task[key] for key in ("entities", "predicted_entities") if key in task})
    return record


def _identity(region: dict[str, Any]) -> str:
    return str([region.get(key) for key in ("start", "end", "labels")])


def _regions(annotation: dict[str, Any]) -> list[dict[str, Any]]:
    """Its labelled stretches, without relations, choices and notes."""
    regions = []
    for result in _dicts(annotation.get("result")):
        value = result.get("value")
        if isinstance(value, dict) and "start" in value:
            if isinstance(paths := value.get("taxonomy"), list):
                value = value | {"labels": [path[-1] for path in paths if _is_words(path)]}
            if any(key.endswith("labels") for key in value) or result.get("type") == "labels":
                regions.append(value)
    return regions


def _spacy_sentences(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The training format of spaCy 2."""
    for paragraph in _dicts(document["paragraphs"]):
        for sentence in _dicts(paragraph.get("sentences")):
            tokens = _dicts(sentence.get("tokens"))
            keys = {"tokens": "orth", "pos": "tag", "ner": "ner"}
            lists = {name: [token.get(key) for token in tokens] for name, key in keys.items()}
            yield lists | {"document": document.get("id")}


def _dygie_sentences(sentences: list[Any], spans: list[Any]) -> Iterator[Any]:
    """SciERC and its like count tokens through the whole document, ends included."""
    starts = accumulate((len(s) if isinstance(s, list) else 0 for s in sentences), initial=0)
    for tokens, start, found in zip(sentences, starts, spans, strict=False):
        own = []
        for span in found if isinstance(found, list) else [found]:
            match span:
                case [int(first), int(last), label, *_]:
                    span = [first - start, last - start, label]
            own.append(span)
        yield {"tokenized_text": tokens, "ner": own}


def recognise(sample: Sequence[Record]) -> tuple[str, Counting]:
    """The tool that wrote these records, if they show it, and how it counts offsets."""
    keys = {key for _, record in sample for key in record}
    if any(isinstance(record, Task) for _, record in sample) or "annotation_id" in keys:
        return "Label Studio", Counting(UTF16)
    if {"content", "annotation"} <= keys:
        return "Dataturks", Counting(inclusive=True)
    if "tokenized_text" in keys:
        return "GLiNER", Counting(TOKENS, inclusive=True)
    if "Comments" in keys:
        return "doccano", Counting(UTF16)
    return "Prodigy" if "_input_hash" in keys else "", Counting()


def why_unlabelled(record: dict[str, Any], has_annotators: bool) -> tuple[str, str] | None:
    """The kind of problem and its detail, if a record says that its labels do not count."""
    if isinstance(record, Task):
        unseen = record["annotations"] is None
    else:
        unseen = has_annotators and not (record.get("annotation_id") or record.get("annotator"))
    match record:
        case {"annotation": None | [], "metadata": {"status": status}}:  # Dataturks
            unseen = status != "done"
    if unseen:
        return "unlabelled record", "nobody has annotated it"
    answer = record.get("answer")
    if answer == "ignore" or (answer == "reject" and not is_question(record)):
        return "skipped record", f"marked {answer!r}"
    return None


def is_done(record: dict[str, Any]) -> bool:
    """Whether a record says that somebody has been through it."""
    signed = record.get("annotation_id") or record.get("annotation_approver")
    return isinstance(record, Task) or record.get("answer") == "accept" or bool(signed)


def is_question(record: dict[str, Any]) -> bool:
    """Whether Prodigy asked only if these spans are right, which says nothing of other words."""
    by_hand = record.get("_view_id") in ("ner_manual", "spans_manual", "blocks")
    if record.get("no_missing") or (by_hand and not record.get("_is_binary")):
        return False
    binary = record.get("_is_binary", record.get("_view_id") == "ner")
    return bool(binary) or any("answer" in span for span in _dicts(record.get("spans")))


def latest_annotations(records: list[Record]) -> list[Record]:
    """JSON-MIN repeats a task for each annotation. As in the full export, the latest counts."""
    latest: dict[object, Record] = {}
    for number, (line, record) in enumerate(records):
        repeatable = record.get("annotation_id") and record.get("id") is not None
        texts = [value for key, value in record.items() if is_name(key, TEXT_NAMES)]
        task = repr((record["id"], texts)) if repeatable else number
        stamp = str(record.get("updated_at") or "")
        if task not in latest or stamp >= str(latest[task][1].get("updated_at") or ""):
            latest[task] = line, record
    return list(latest.values())
