"""Running an exported model on ONNX Runtime."""

import os
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ner import machine
from ner.preprocessing.batching import Batch, Examples, minibatches

MAIN, WORDS, WEIGHTS = "model.onnx", "words.onnx", "weights.safetensors"
SEQUELS = {  # graphs that start from the main one's lattice and path, and their outputs
    "confidence.onnx": ["span_shares"],
    "marginals.onnx": ["marginals"],
    "probability.onnx": ["log_probability"],
    "n_best.onnx": ["n_best", "n_best_log_probabilities"],
}
WORDS_AT_ONCE = 512  # so few words, and so few tokens, stay in a core's own cache
TOKENS_AT_ONCE = 1024
MAX_TABLES = 2**26  # numbers; with more distinct words than fit, each batch does its own


@dataclass(frozen=True)
class Graphs:
    """A model in ONNX. The runtime always runs a whole graph, so it comes in several."""

    files: Mapping[str, Any]  # the bytes of each graph, and of the weights, by the file's name
    outputs: dict[str, str]  # the file that gives each; another graph may take it as an input
    variables: dict[str, str]  # the weights that may be asked for as outputs too


@dataclass
class _WithTables(Examples):
    """All batches share the `tables` of what the model makes of each word, so they can be small."""

    tables: Batch = field(default_factory=dict)

    def tokens_at_once(self) -> int:
        usual = int(self.lengths.sum()) // max(1, len(self.lengths))
        return min(max(TOKENS_AT_ONCE, 64 * usual), super().tokens_at_once())

    def minibatches(
        self, size: int, unit: str, sort: bool = True, random: np.random.Generator | None = None
    ) -> list[np.ndarray]:
        return minibatches(self.lengths, size, unit=unit, padding=size // 16)

    def batch(self, sentences: np.ndarray, max_length: int | None = None) -> Batch:
        return super().batch(sentences, max_length) | self.tables


class OnnxRunner:
    """Runs `Graphs` for a `Tagger`. Only a `large` model's operations each take all threads."""

    def __init__(self, graphs: Graphs, large: bool) -> None:
        self.graphs, self.large = graphs, large
        self.outputs = [*graphs.outputs, *graphs.variables]
        self._threads = machine.threads() if large else machine.threads() // machine.lanes()
        self._lanes = machine.lanes()
        self._processes: dict[int, tuple[dict, threading.Lock]] = {}  # threads don't survive a fork

    def __reduce__(self) -> tuple:
        files = {name: bytes(content) for name, content in self.graphs.files.items()}
        return OnnxRunner, (replace(self.graphs, files=files), self.large)

    def prepare(self, examples: Examples) -> Examples:
        """Do what depends on a word alone, once for all batches."""
        if self.large or WORDS not in self.graphs.files:
            return examples
        names = [name for name, file in self.graphs.outputs.items() if file == WORDS]
        count = len(examples.per_word.words)

        def rows(first: int) -> list[np.ndarray]:
            some = examples.per_word.part(slice(first, first + WORDS_AT_ONCE))
            return self.predict_on_batch(some, names)

        def fill(first: int) -> None:
            for table, part in zip(tables, rows(first), strict=True):
                table[first : first + WORDS_AT_ONCE] = part

        tables = rows(0)
        if count * sum(table.shape[1] for table in tables) > MAX_TABLES:
            return examples
        if count > WORDS_AT_ONCE:
            tables = [_lengthened(table, count) for table in tables]
            with ThreadPoolExecutor(self._lanes) as threads:
                list(threads.map(fill, range(WORDS_AT_ONCE, count, WORDS_AT_ONCE)))
        by_name = dict(zip(names, tables, strict=True))
        return _WithTables(examples.lengths, examples.per_token, tables=by_name)

    def predict_on_batch(self, batch: Batch, outputs: Sequence[str]) -> list[np.ndarray]:
        known = dict(batch)
        if variables := self.graphs.variables.keys() & outputs:
            weights = self.weights()
            known |= {name: weights[self.graphs.variables[name]] for name in variables}
        return [self._value(name, known) for name in outputs]

    def _value(self, name: str, known: Batch) -> np.ndarray:
        """No closure: one that calls itself keeps a batch's arrays until garbage is collected."""
        if name not in known:
            session, turn = self._session(self.graphs.outputs[name])
            feed = {x.name: self._value(x.name, known) for x in session.get_inputs()}
            names = [each.name for each in session.get_outputs()]
            with turn:
                known.update(zip(names, session.run(names, feed), strict=True))
        return known[name]

    def weights(self) -> dict[str, np.ndarray]:
        from safetensors.numpy import load

        return load(bytes(self.graphs.files[WEIGHTS]))

    def _session(self, file: str) -> tuple[Any, AbstractContextManager]:
        """Opened on first use. A large model's batches take turns, to keep to the threads."""
        sessions, lock = self._processes.setdefault(os.getpid(), ({}, threading.Lock()))
        with lock:
            if file not in sessions:
                sessions[file] = self._open(file)
        return sessions[file], lock if self.large else nullcontext()

    def _open(self, file: str) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = self._threads, 4
        options.enable_mem_pattern = False  # it would keep a plan for every shape that it meets
        # Threads would queue for an arena, and it would keep all that a long sentence once took.
        options.enable_cpu_mem_arena = False
        options.add_session_config_entry("session.force_spinning_stop", "1")
        weights = np.frombuffer(self.graphs.files[WEIGHTS], np.uint8)
        options.add_external_initializers_from_files_in_memory([WEIGHTS], [weights], [len(weights)])
        return onnxruntime.InferenceSession(
            self.graphs.files[file], options, ["CPUExecutionProvider"]
        )


def _lengthened(table: np.ndarray, rows: int) -> np.ndarray:
    longer = np.empty((rows, table.shape[1]), table.dtype)
    longer[: len(table)] = table
    return longer
