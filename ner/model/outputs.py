"""What can be read off a network, by name. The first two axes are always B and T."""

from collections.abc import Callable
from functools import cached_property

from ner.corpus.schemes import LENIENT
from ner.model import gates, lattice, readings
from ner.model.backend import Tensor, tf
from ner.model.decoders import CRF, MEMM, Softmax
from ner.model.network import Network
from ner.model.tuned.confidence import span_shares
from ner.model.tuned.viterbi import viterbi

DECODED = ["path", "span_shares", "marginals", "log_probability"]
DECODED += ["n_best", "n_best_log_probabilities"]


class Outputs:
    """Adds outputs to the default graph. `take` brings a tensor of the network there."""

    def __init__(self, network: Network, take: Callable[[Tensor], Tensor]) -> None:
        self.network, self.take = network, take
        self.placeholders: dict[str, Tensor] = {}  # for what they need beside the network's input
        self._watched: dict[str, dict[str, Tensor]] = {}

    @staticmethod
    def names(network: Network) -> list[str]:
        cells = network.context.cells.items()
        return DECODED + [
            f"gates/{at}/{g}" for at, (cell, _) in cells for g in gates.names_in(cell)
        ]

    def add(self, name: str) -> Tensor:
        if name in DECODED:
            return getattr(self, name)
        scope, _, gate = name.removeprefix("gates/").rpartition("/")
        if scope not in self._watched:
            self._watched[scope] = gates.watch(self.network, scope, self.take)
        return self._watched[scope][gate]  # [B, T, H]

    @cached_property
    def path(self) -> Tensor:
        """[B, T]"""
        network = self.network
        # A decoder of one's own may lift the scheme's rules, on which the tuned search counts.
        if type(network.decoder) not in (Softmax, MEMM, CRF) or network.context.transition_scores:
            return lattice.viterbi(self._lattice)
        return viterbi(self._lattice, network.context.tagset.rules(network.config.constraints)[0])

    @property
    def span_shares(self) -> Tensor:
        """[B, T]"""
        context, arguments = self.network.context, (self._lattice, self.path)
        if not context.config.constraints or context.tagset.inner is LENIENT:
            same_type = tf.constant(context.tagset.same_type())
            return readings.span_shares(*arguments, self._continues, same_type)
        if self._lattice.transitions.shape.rank > 2:
            return lattice.span_shares(*arguments, self._continues)
        return span_shares(*arguments, context.tagset.continues())

    @property
    def marginals(self) -> Tensor:
        """[B, T, K]"""
        return lattice.marginals(self._lattice)

    @property
    def log_probability(self) -> Tensor:
        """[B, 1], of the paths that keep to the batch's `given_tags` and `given_joins`."""
        allowed = self._input("given_tags", tf.bool, self._lattice.emissions.shape)
        goes_on = self._input("given_joins", tf.bool, [None, None])
        score = readings.reading_score(self._lattice, allowed, goes_on, self._continues)
        return (score - self._log_z)[:, None]

    @property
    def n_best(self) -> Tensor:
        """[B, T, n], for the batch's `n`."""
        return self._n_best[0]

    @property
    def n_best_log_probabilities(self) -> Tensor:
        """[B, 1, n]"""
        return (self._n_best[1] - self._log_z[:, None])[:, None]

    @cached_property
    def _lattice(self) -> lattice.Lattice:
        return lattice.Lattice(*map(self.take, self.network.decoder.lattice))

    @cached_property
    def _log_z(self) -> Tensor:
        return lattice.log_partition(self._lattice)

    @cached_property
    def _n_best(self) -> tuple[Tensor, Tensor]:
        return lattice.n_best(self._lattice, self._input("n", tf.int32, []))

    @property
    def _continues(self) -> Tensor:
        return tf.constant(self.network.featurizer.tagset.continues())

    def _input(self, name: str, dtype: tf.DType, shape: list) -> Tensor:
        self.placeholders[name] = tf.placeholder(dtype, shape, name)
        return self.placeholders[name]
