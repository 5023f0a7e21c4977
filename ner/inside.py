"""Looking inside a tagger: its hidden states, its cells' gates, and an HMM's tables.

Sentences are lists of tokens, or a corpus. T counts a sentence's tokens, H hidden units, and K the
`tags` of the tagger, which itself gives `probabilities` and the `probability` of a tagging.
"""

from dataclasses import dataclass

import numpy as np

from ner.errors import ModelError
from ner.exports.runner import OnnxRunner
from ner.preprocessing.taggings import Taggings, paths_of
from ner.tagger import Sentences, Tagger

__all__ = ["Hmm", "gates", "hidden_states", "hmm"]


def hidden_states(tagger: Tagger, sentences: Sentences) -> list[np.ndarray]:
    """For each sentence [T, H]: the encoder's output, from which the tags are scored."""
    if "hidden" not in tagger.runner.outputs:
        raise _lacks(tagger, "hidden states", "a neural preset, such as window or bilstm-crf")
    return tagger.per_sentence(tagger.featurize(sentences), ["hidden"], np.array, lists=False)


def gates(
    tagger: Tagger, sentences: Sentences, layer: int = 0, direction: str = "forward"
) -> list[dict[str, np.ndarray]]:
    """For each sentence, [T, H] for each gate of one recurrent cell, by its name in the formula.

    With them come the cell's output `h` and an LSTM's `memory`. Row t is the step that reads
    token t, in either `direction`. Layers count from 0.
    """
    cells: dict[str, list[str]] = {}
    for output in tagger.runner.outputs:
        if output.startswith("gates/"):
            *_, level, way, _ = output.split("/")
            cells.setdefault(f"{level.removeprefix('layer_')} {way}", []).append(output)
    if not cells:
        raise _lacks(tagger, "gates", "the preset rnn, gru or bilstm-crf")
    if not (outputs := cells.get(f"{layer} {direction}")):
        raise ModelError(f"no {direction} cell in layer {layer}; there are: {', '.join(cells)}")

    def by_name(*arrays: np.ndarray) -> dict[str, np.ndarray]:
        return {o.rpartition("/")[2]: a.copy() for o, a in zip(outputs, arrays, strict=True)}

    return tagger.per_sentence(tagger.featurize(sentences), outputs, by_name, lists=False)


@dataclass(frozen=True, eq=False)
class Hmm:
    """A hidden Markov model's probabilities, over its tagger's `tags`.

    It estimates P(tag | word), so that shapes and suffixes can speak for unknown words, and turns
    that round by Bayes' rule. It has no P(word). So `emissions` and `log_joint` are known only up
    to a factor that depends on the words alone, and cancels between taggings of one sentence.
    """

    tagger: Tagger
    start: np.ndarray  # [K], P(the first tag)
    transitions: np.ndarray  # [K, K], P(the column's tag | the row's tag before it)
    end: np.ndarray  # [K], P(the sentence ends | tag); with it, each row of transitions sums to 1

    def emissions(self, sentences: Sentences) -> list[np.ndarray]:
        """For each sentence [T, K]: P(word | tag), times some factor for each word."""
        examples = self.tagger.featurize(sentences)
        scores = self.tagger.per_sentence(examples, ["logits"], np.array, lists=False)
        return [np.exp(each, dtype=float) for each in scores]

    def log_joint(
        self, sentences: Sentences, taggings: Taggings, scheme: str | None = None
    ) -> np.ndarray:
        """For each sentence, log P(words, tags), with those factors in it; −∞ if impossible.

        Taggings are read as `Tagger.probability` reads them.
        """
        emissions = self.emissions(sentences)
        lengths = [len(each) for each in emissions]
        tagset, config = self.tagger.featurizer.tagset, self.tagger.config
        paths = paths_of(tagset, config.constraints, lengths, taggings, scheme)
        joint = np.full(len(emissions), -np.inf)
        for s, path in enumerate(np.split(paths.plainest, np.cumsum(lengths))[:-1]):
            if len(path) and paths.possible[s]:
                moves = self.transitions[path[:-1], path[1:]]
                emitted = emissions[s][np.arange(len(path)), path]
                joint[s] = np.log([self.start[path[0]], *moves, *emitted, self.end[path[-1]]]).sum()
        return joint


def hmm(tagger: Tagger) -> Hmm:
    """The tables of a tagger that was trained with the preset `hmm`."""
    names = ["transitions", "start", "end"]
    if tagger.config.decoder != "hmm" or not {*names, "logits"} <= set(tagger.runner.outputs):
        raise _lacks(tagger, "tables of probabilities", "the preset hmm")
    logs = tagger.runner.predict_on_batch({}, names)
    rules = tagger.featurizer.tagset.rules(tagger.config.constraints)
    tables = (np.exp(log, dtype=float) * legal for log, legal in zip(logs, rules, strict=True))
    return Hmm(tagger, **dict(zip(names, tables, strict=True)))


def _lacks(tagger: Tagger, what: str, model: str) -> ModelError:
    if isinstance(tagger.runner, OnnxRunner):
        return ModelError(f"an export keeps no {what}; load the run that it was made from")
    return ModelError(f"{tagger.source or 'this model'} has no {what}; load a run of {model}")
