"""Imports run one way: cli → runs → training → tagger → model, over layers free of TensorFlow."""

import ast
from pathlib import Path

import pytest

import ner

PACKAGE = Path(ner.__file__).parent
DOWNWARDS = ["cli", "api", "runs", "results", "training", "summaries", "tagger", "model"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def height(part):
    return len(DOWNWARDS) - DOWNWARDS.index(part) if part in DOWNWARDS else 0


@pytest.mark.parametrize("part", sorted({p.stem for p in PACKAGE.iterdir() if p.name[0] != "_"}))
def test_nothing_imports_from_above(part):
    for path in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/*.py")]:
        for top, inner, *_ in (f"{name}.".split(".") for name in imports(path)):
            assert top not in ("scripts", "torch", "transformers", "keras", "pickle"), path
            assert top != "tensorflow" or path.name == "backend.py", path
            assert top != "ner" or height(inner) <= height(part), path
