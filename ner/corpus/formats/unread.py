"""Formats that we know and do not read, each with a way to get at its labels."""

import re
from collections.abc import Sequence
from pathlib import Path

from ner.errors import DataError
from ner.portable import command_line

_FROM_SPACY = (
    "import json, sys, spacy; from spacy.tokens import DocBin; "
    "docs = DocBin().from_disk(sys.argv[1]).get_docs(spacy.blank('xx').vocab); "
    "[print(json.dumps(doc.to_json())) for doc in docs]"
)
_FROM_ARROW = "load it with the library `datasets`, and save it with `to_parquet`"
_FROM_SHEET = "save it as .xlsx or .csv"
_FROM_XML = "export it as CoNLL, WebAnno TSV 3, brat or PubTator"
_BY_START = {
    b"PK\3\4": ("a zip archive", "unzip it and name the file inside, or save a sheet as .xlsx"),
    b"\xd0\xcf\x11\xe0": ("an old Excel or Word file", _FROM_SHEET),
    b"ARROW1": ("an Arrow file", _FROM_ARROW),
    b"\xff\xff\xff\xff": ("an Arrow file", _FROM_ARROW),
    b"SQLite format": ("a database", "export its labels as JSON Lines (Prodigy: db-out)"),
    b"BZh9": ("compressed with bzip2", "unpack it with bunzip2"),
    b"\xfd7zXZ": ("compressed with xz", "unpack it with unxz"),
    b"\x80\x04\x95": ("a pickle", "load it in Python, and pass its records to ner.read"),
    b"%PDF-": ("a PDF document", "label its text in an annotation tool, and name the export"),
}


def refuse_binary(path: Path) -> None:
    """Raise if a file's name or first bytes are those of such a format."""
    with path.open("rb") as file:
        start = file.read(16)
    if path.suffix == ".spacy" and start.startswith(b"\x78"):  # zlib's mark
        command = f'python -c "{_FROM_SPACY}" {command_line(path)} > corpus.jsonl'
        raise DataError(f"{path}: this is spaCy's DocBin; convert it with: {command}")
    for mark, (name, remedy) in _BY_START.items():
        if start.startswith(mark):
            raise DataError(f"{path}: this is {name}; {remedy}")


def refuse_text(head: Sequence[str], source: str) -> None:
    """Raise if a file's first lines are those of such a format."""
    first = next((line for line in head if line.strip()), "")
    if re.match(r"\s*<(\?xml |xmi:XMI|collection>|TEI[ >]|!DOCTYPE )", first):
        raise DataError(f"{source}: this is XML, such as UIMA XMI or BioC; {_FROM_XML}")
    if re.match(r"\s*# ?(webanno\.custom|de\.tudarmstadt)\S* \|", first):
        raise DataError(f"{source}: this is WebAnno TSV 2; export it as WebAnno TSV 3")
    if first.startswith("version https://git-lfs"):
        raise DataError(f"{source}: this is a Git LFS pointer; fetch the file with `git lfs pull`")
    if re.match(r"T\d+\t\S+ \d+ \d+[\t;]", first):
        raise DataError(f"{source}: these are brat's spans; name the file .ann, beside its .txt")
