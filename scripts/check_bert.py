"""Compare our transformer's hidden states with the Transformers library's, for each architecture.

python3 -m venv peer && peer/bin/pip install torch transformers
python scripts/check_bert.py
"""

import argparse
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # so that it runs in a bare checkout

import ner
from benchmarks import transformers_peer
from benchmarks.processes import ask, peer_python
from ner.config import Config
from ner.features.featurizer import load_and_preprocess_data
from ner.model.runner import SessionRunner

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
    corpus = ner.read([(words, ["B-X"] * len(words)) for words in sentences])
    config = Config.create(pretrained=name, precision="float32", recase=False)
    featurizer = load_and_preprocess_data(config, corpus)
    runner = SessionRunner.build(featurizer)
    runner.start_from_given_values()
    batch = featurizer.featurize(corpus.sentences).batch(np.arange(len(sentences)))
    return runner.predict_on_batch(batch, ["hidden"])[0][batch["mask"]]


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
