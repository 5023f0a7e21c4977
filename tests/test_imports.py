"""Imports run one way, and only the graph's code needs TensorFlow."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import ner

PACKAGE = Path(ner.__file__).parent
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}
CORE_OF_TENSORFLOW = ("ner.model.backend", "ner.model.tuned.private")


def imports(module):
    """Also those inside functions and for type checking, where a cycle likes to hide."""
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


def graph(depth):
    """What imports what, with names cut to so many parts."""
    edges = {}
    for module in MODULES.keys() - {"ner"}:
        own, *others = (".".join(name.split(".")[:depth]) for name in (module, *imports(module)))
        edges.setdefault(own, set()).update(n for n in others if n.startswith("ner.") and n != own)
    return edges


def test_there_is_no_cycle_between_folders_or_between_modules():
    for depth in (2, 9):
        assert len([*TopologicalSorter(graph(depth)).static_order()]) > 10


def test_only_the_backend_imports_tensorflow_and_nothing_imports_a_pickle():
    for module in MODULES:
        libraries = {name.partition(".")[0] for name in imports(module)}
        assert not libraries & {"scripts", "torch", "transformers", "keras", "pickle"}, module
        assert "tensorflow" not in libraries or module in CORE_OF_TENSORFLOW, module


def test_all_but_the_model_and_its_training_load_without_tensorflow():
    converter = (f"ner.exports.{n}" for n in ("graphs", "converting", "passages", "quantizing"))
    bound = "ner.model", "ner.training", *converter
    free = [name for name in MODULES if not name.startswith(bound)]
    code = f"import sys; sys.modules['tensorflow'] = None; import {', '.join(free)}"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=PACKAGE.parent)
