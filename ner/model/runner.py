"""The network that tags, and a session that runs it."""

import weakref
from collections.abc import Sequence

import numpy as np

from ner.features.featurizer import Featurizer
from ner.model import lattice
from ner.model.backend import new_graph, tf
from ner.model.checkpoints import Variables
from ner.model.layers import Dropout
from ner.model.network import OUTPUT_LAYER, Network
from ner.model.tuned.session import new_session
from ner.preprocessing.batching import Batch, Shapes

SCOPE = "model"


class TaggingNetwork(Network):
    """The network without dropout and on the tuned path. `outputs` has all that it can tell."""

    def __init__(self, featurizer: Featurizer, shapes: Shapes) -> None:
        with tf.name_scope("tagging"):
            super().__init__(featurizer, shapes, SCOPE, Dropout())
            scores, continues = self.decoder.lattice, tf.constant(featurizer.tagset.continues())
            n = self.placeholders["n"] = tf.placeholder(tf.int32, [], "n")
            path, (paths, path_scores) = lattice.viterbi(scores), lattice.n_best(scores, n)
            log_probabilities = path_scores - lattice.log_partition(scores)[:, None]
            self.outputs = {name: tf.identity(x) for name, x in self.context.shown.items()} | {
                "path": path,  # [B, T]
                "span_shares": lattice.span_shares(scores, path, continues),  # [B, T]
                "n_best": tf.transpose(paths, [0, 2, 1]),  # [B, T, n]
                "n_best_log_probabilities": log_probabilities[:, None],  # [B, 1, n]
            }
            if "labels" in shapes:
                self.outputs["losses"] = self.token_losses()  # [B, T]
        self.weights = Variables(self.variables)


class SessionRunner:
    """Runs a `TaggingNetwork` for a `Tagger`."""

    def __init__(self, network: TaggingNetwork) -> None:
        self.network, self.outputs = network, list(network.outputs)
        large = any(feature.large for feature in network.featurizer.features)
        self.session = new_session(network.logits.graph, large)
        weakref.finalize(self, self.session.close)

    @classmethod
    def build(cls, featurizer: Featurizer, weights: dict | None = None) -> "SessionRunner":
        """With these weights; or with none, until they are restored."""
        with new_graph():
            network = TaggingNetwork(featurizer, featurizer.featurize([]).shapes())
        runner = cls(network)
        network.weights.assign(runner.session, weights or {})
        return runner

    def __reduce__(self) -> tuple:
        return self.build, (self.network.featurizer, self.weights())

    def predict_on_batch(self, batch: Batch, outputs: Sequence[str]) -> list[np.ndarray]:
        fetches = [self.network.outputs[name] for name in outputs]
        return list(self.session.run(fetches, self.network.create_feed_dict(batch)))

    def weights(self) -> dict[str, np.ndarray]:
        return self.network.weights.read(self.session)

    def start_from_given_values(self) -> None:
        """Give pretrained weights to the variables that have any."""
        for scope, values in self.network.context.first_values:
            self.network.weights.assign(self.session, values(), scope)

    def set_output_layer(self, W: np.ndarray, b: np.ndarray) -> None:
        self.network.weights.assign(self.session, {"W": W, "b": b}, f"{SCOPE}/{OUTPUT_LAYER}")
