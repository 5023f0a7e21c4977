"""Moving weights between a session, the disk and arrays."""

import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ner.errors import ModelError
from ner.model.backend import Tensor, tf
from ner.model.layers import GROWING_AXES


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn TensorFlow's failure to write `path` into the error that Python would raise."""
    try:
        yield
    except (tf.errors.OpError, IndexError, ValueError, RuntimeError) as error:  # by its cause
        reason = re.search(r"; ([A-Z][\w /-]+)", str(error))  # "PATH; No space left on device"
        raise OSError(None, reason[1] if reason else "the disk may be full", str(path)) from error


@contextmanager
def _plainly_named(prefix: Path) -> Iterator[Path]:
    """A checkpoint, or a copy: TensorFlow reads a path both as a pattern and as it stands."""
    if not re.search(r"[*?[\\]", prefix.as_posix()):
        yield prefix
        return
    with TemporaryDirectory() as scratch:
        for path in prefix.parent.glob(f"{prefix.name}.*"):
            shutil.copy(path, scratch)
        yield Path(scratch, prefix.name)


class Variables:
    """Some variables of the default graph, by name."""

    def __init__(self, variables: Sequence[Tensor]) -> None:
        self._variables = {variable.op.name: variable for variable in variables}
        self._saver = tf.train.Saver(self._variables, max_to_keep=None)

    def save(self, session: tf.Session, prefix: Path) -> None:
        with writing(prefix), session.graph.as_default():
            self._saver.save(session, str(prefix), write_meta_graph=False, write_state=False)

    def restore(self, session: tf.Session, prefix: Path) -> None:
        try:
            with _plainly_named(prefix) as readable, session.graph.as_default():
                self._saver.restore(session, str(readable))
        except tf.errors.OpError, ValueError, FileNotFoundError:
            raise ModelError(
                f"{prefix}.* is missing or damaged, or does not fit config.json; "
                "copy the folder again"
            ) from None

    def read(self, session: tf.Session) -> dict[str, np.ndarray]:
        return session.run(self._variables)

    def assign(
        self, session: tf.Session, values: Mapping[str, np.ndarray], scope: str = ""
    ) -> None:
        """Feed `values` to the variables' initialisers, so that no table enters the graph."""
        starts = {n: self._variables[f"{scope}/{n}".lstrip("/")].initializer for n in values}
        session.run(starts, {starts[name].inputs[1]: values[name] for name in values})

    def carry_over(
        self, session: tf.Session, old: Mapping[str, np.ndarray], origins: Mapping[str, np.ndarray]
    ) -> None:
        """Take over a smaller model's weights. `origins` has each row's old place, or −1."""
        growing = dict(session.graph.get_collection(GROWING_AXES))
        values = {name: np.array(value) for name, value in self.read(session).items()}
        for name, value in old.items():
            named = zip(growing.get(name, [None] * value.ndim), value.shape, strict=True)
            rows = [origins.get(axis, np.arange(size)) for axis, size in named]
            known = np.ix_(*(row >= 0 for row in rows))
            values[name][known] = value[np.ix_(*(row[row >= 0] for row in rows))]
        self.assign(session, values)
