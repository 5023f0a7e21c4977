"""Moving weights between a session, the disk and arrays."""

from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path

import numpy as np

from ner.errors import ModelError
from ner.model.backend import Tensor, tf
from ner.model.layers import GROWING_AXES

Axes = Mapping[str, Sequence[Hashable]]


class Variables:
    """Some variables of the default graph, by name."""

    def __init__(self, variables: Sequence[Tensor]) -> None:
        self._variables = {variable.op.name: variable for variable in variables}
        self._saver = tf.train.Saver(self._variables, max_to_keep=None)

    def save(self, session: tf.Session, prefix: Path) -> None:
        try:
            with session.graph.as_default():
                self._saver.save(session, str(prefix), write_meta_graph=False, write_state=False)
        except tf.errors.OpError as error:
            reason = error.message.splitlines()[-1].rpartition("; ")[2]
            raise ModelError(f"cannot write {prefix} ({reason}); make room, then resume") from None

    def restore(self, session: tf.Session, prefix: Path) -> None:
        try:
            with session.graph.as_default():
                self._saver.restore(session, str(prefix))
        except (tf.errors.OpError, ValueError):
            raise ModelError(f"{prefix}.* is missing or damaged; copy the folder again") from None

    def read(self, session: tf.Session) -> dict[str, np.ndarray]:
        return session.run(self._variables)

    def assign(self, session: tf.Session, values: Mapping[str, np.ndarray]) -> None:
        """Feed `values` to the variables' initialisers, which keeps large tables out of the graph."""
        initializers = {name: self._variables[name].initializer for name in values}
        session.run(initializers, {initializers[name].inputs[1]: values[name] for name in values})

    def carry_over(
        self, session: tf.Session, old: Mapping[str, np.ndarray], old_axes: Axes, axes: Axes
    ) -> None:
        """Take over a smaller model's weights, matching words, features and tags by name."""
        places = {}
        for axis, rows in axes.items():
            row_of = {name: row for row, name in enumerate(rows)}
            places[axis] = [row_of[name] for name in old_axes[axis]]
        growing = dict(session.graph.get_collection(GROWING_AXES))
        values = {name: np.array(value) for name, value in self.read(session).items()}
        for name, value in old.items():
            named = zip(growing.get(name, [None] * value.ndim), value.shape, strict=True)
            values[name][np.ix_(*(places.get(axis, range(size)) for axis, size in named))] = value
        self.assign(session, values)
