"""Compare our transformer's hidden states with the Transformers library's, for each architecture.

python3 -m venv peer && peer/bin/pip install torch transformers
python scripts/check_bert.py
"""

import argparse
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # so that it runs in a bare checkout

from benchmarks import transformers_peer
from benchmarks.processes import ask, peer_python
from ner.features.bert.files import load_bert
from ner.features.bert.passages import pack
from ner.model import bert
from ner.model.backend import new_graph, tf
from ner.model.checkpoints import Variables
from ner.model.session import new_session
from ner.preprocessing.batching import Examples
from ner.preprocessing.windows import Text

MODELS = (
    "google-bert/bert-base-uncased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "distilbert/distilbert-base-uncased",
    "sentence-transformers/all-MiniLM-L6-v2",
)
TEXTS = ("Ada Lovelace 's notes reached Ouagadougou in 1843 .", "Zürich", "RAIN STOPS PLAY , 3-0")
TOLERANCE = 1e-4


def word_states(name: str, sentences: list[list[str]]) -> np.ndarray:
    """Ours, from the words on: cut into pieces, packed into one row and transformed."""
    (model, weights), text = load_bert(name), Text.of(sentences)
    examples = pack(Examples(text.lengths, {}), text, range(len(sentences)), model, 256)
    batch = examples.batch(np.arange(len(sentences)))
    with new_graph() as graph, tf.variable_scope("model/features"):
        rows = tf.constant(batch["pieces"]), tf.constant(batch["positions"])
        states = tf.gather_nd(bert.for_tagging(*rows, model, tf.float32), batch["slots"])
        variables = Variables(tf.trainable_variables())
    with new_session(graph) as session:
        variables.assign(session, weights)
        return session.run(states)[batch["mask"]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    sentences, worst = [text.split() for text in TEXTS], 0.0
    for name in parser.parse_args().models:
        theirs = ask(transformers_peer.word_states, peer_python(), name=name, sentences=sentences)
        difference = float(np.abs(word_states(name, sentences) - theirs["states"]).max())
        print(f"{name}: largest difference {difference:.1e}")
        worst = max(worst, difference)
    return int(worst > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
