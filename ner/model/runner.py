"""The network that tags, and a session that runs it."""

import os
import threading
import weakref
from collections.abc import Sequence

import numpy as np

from ner import machine
from ner.features.featurizer import Featurizer
from ner.model.backend import Tensor, new_graph, tf
from ner.model.checkpoints import Variables
from ner.model.layers import Dropout
from ner.model.network import OUTPUT_LAYER, Network
from ner.model.outputs import Outputs
from ner.model.tuned.session import new_session
from ner.preprocessing.batching import Batch, Examples, Shapes

SCOPE = "model"


class TaggingNetwork(Network):
    """The network without dropout and on the tuned path.

    It ends at the lattice, unless this very graph is to hold some `decoded` outputs too.
    """

    def __init__(self, featurizer: Featurizer, shapes: Shapes, decoded: Sequence[str] = ()) -> None:
        with tf.name_scope("tagging"):
            super().__init__(featurizer, shapes, SCOPE, Dropout())
            self.outputs = {name: tf.identity(x) for name, x in self.context.shown.items()}
            self.outputs["logits"] = self.logits  # [B, T, K]
            if "labels" in shapes:
                self.outputs["losses"] = self.token_losses()  # [B, T]
            outputs = Outputs(self, take=lambda tensor: tensor)
            self.outputs |= {name: outputs.add(name) for name in decoded}
            self.placeholders |= outputs.placeholders
        self.weights = Variables(self.variables)


class Sequel:
    """Some outputs in a small graph of their own, which is fed what it takes from the network."""

    def __init__(self, network: Network, names: Sequence[str]) -> None:
        self.taken: list[Tensor] = []
        self._stand_ins: list[Tensor] = []
        with new_graph() as graph:
            outputs = Outputs(network, self._take)
            self._fetches = {name: outputs.add(name) for name in names}
        self._placeholders, self._session = outputs.placeholders, new_session(graph)
        weakref.finalize(self, self._session.close)

    def _take(self, tensor: Tensor) -> Tensor:
        self.taken.append(tensor)
        self._stand_ins.append(tf.placeholder(tensor.dtype, tensor.shape))
        return self._stand_ins[-1]

    def run(self, taken: Sequence[np.ndarray], batch: Batch) -> Batch:
        feed = dict(zip(self._stand_ins, taken, strict=True))
        feed |= {placeholder: batch[name] for name, placeholder in self._placeholders.items()}
        values = self._session.run(list(self._fetches.values()), feed)
        return dict(zip(self._fetches, values, strict=True))


class SessionRunner:
    """Runs a `TaggingNetwork` for a `Tagger`.

    Loops take long to build, and most outputs are never asked for. So those that the network
    lacks are built on first use, as a `Sequel`.
    """

    def __init__(self, network: TaggingNetwork) -> None:
        self.network = network
        self.outputs = list(dict.fromkeys([*network.outputs, *Outputs.names(network)]))
        large = any(feature.large for feature in network.featurizer.features)
        self.session = new_session(network.logits.graph, large)
        self._sequels: dict[tuple[str, ...], Sequel] = {}
        self._twins: dict[int, SessionRunner] = {}
        self._building, self._threads = threading.Lock(), machine.threads()
        weakref.finalize(self, self.session.close)

    @classmethod
    def build(
        cls, featurizer: Featurizer, weights: dict | None = None, decoded: Sequence[str] = ()
    ) -> SessionRunner:
        """With these weights; or with none, until they are restored."""
        with new_graph():
            network = TaggingNetwork(featurizer, featurizer.featurize([]).shapes(), decoded)
        runner = cls(network)
        network.weights.assign(runner.session, weights or {})
        return runner

    def __reduce__(self) -> tuple:
        return self.build, (self.network.featurizer, self.weights())

    def prepare(self, examples: Examples) -> Examples:
        return examples

    def predict_on_batch(self, batch: Batch, outputs: Sequence[str]) -> list[np.ndarray]:
        if self.session.inherited:
            return self._twin().predict_on_batch(batch, outputs)
        network = self.network
        own = [name for name in outputs if name in network.outputs]
        later = tuple(name for name in outputs if name not in own)
        fetches = [network.outputs[name] for name in own]
        taken = self._sequel(later).taken if later else []
        inputs = {name: array for name, array in batch.items() if name in network.placeholders}
        values = self.session.run(fetches + taken, network.create_feed_dict(inputs))
        found = dict(zip(own, values, strict=False))
        if later:
            found |= self._sequel(later).run(values[len(own) :], batch)
        return [found[name] for name in outputs]

    def _sequel(self, names: tuple[str, ...]) -> Sequel:
        with self._building:
            if names not in self._sequels:
                with machine.limited_to(self._threads):
                    self._sequels[names] = Sequel(self.network, names)
            return self._sequels[names]

    def _twin(self) -> SessionRunner:
        """A session's threads do not survive a fork, so the new process gets one of its own."""
        with self._building, machine.limited_to(self._threads):
            if (process := os.getpid()) not in self._twins:
                self._twins[process] = self.build(self.network.featurizer, self.weights())
            return self._twins[process]

    def weights(self) -> dict[str, np.ndarray]:
        return self.network.weights.read(self.session)

    def start_from_given_values(self) -> None:
        """Give pretrained weights to the variables that have any."""
        for scope, values in self.network.context.first_values:
            self.network.weights.assign(self.session, values(), scope)

    def set_output_layer(self, W: np.ndarray, b: np.ndarray) -> None:
        self.network.weights.assign(self.session, {"W": W, "b": b}, f"{SCOPE}/{OUTPUT_LAYER}")
