"""The handout's side experiment: can a one-unit cell remember the first bit of 20 steps?

Plots the loss and the gradient's norm of an RNN and a GRU, with and without clipping:

    python scripts/latch.py latch.png
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # so that it runs in a bare checkout

from ner.model.backend import new_graph, tf
from ner.model.cells import CELLS, static_rnn
from ner.model.tuned.session import new_session
from ner.preprocessing.batching import minibatches

STEPS, EXAMPLES, BATCH_SIZE, LEARNING_RATE, MAX_NORM = 20, 9998, 100, 0.2, 5.0


def train(cell: str, clip: bool, epochs: int, seed: int) -> np.ndarray:
    """[updates, 2]: each batch's loss, and the norm of the gradient that was applied."""
    with new_graph() as graph:
        tf.set_random_seed(seed)
        bits = tf.placeholder(tf.float32, [None])
        then_zeros = [[0, 0], [0, STEPS - 1], [0, 0]]
        inputs = tf.pad(bits[:, None, None], then_zeros)
        states = static_rnn(CELLS[cell](1, 1), inputs, None, backward=False, steps=STEPS)
        loss = tf.nn.l2_loss(tf.sigmoid(states[:, -1, 0]) - bits)  # half the summed squares
        optimizer = tf.train.GradientDescentOptimizer(LEARNING_RATE)
        gradients, variables = zip(*optimizer.compute_gradients(loss), strict=True)
        if clip:
            gradients, _ = tf.clip_by_global_norm(gradients, MAX_NORM)
        norm = tf.linalg.global_norm(gradients)
        update = optimizer.apply_gradients(zip(gradients, variables, strict=True))
        initialize = tf.global_variables_initializer()

    random, data = np.random.default_rng(seed), np.arange(EXAMPLES) % 2
    with new_session(graph) as session:
        session.run(initialize)
        return np.array(
            [
                session.run([loss, norm, update], {bits: data[batch]})[:2]
                for _ in range(epochs)
                for batch in minibatches(np.full(EXAMPLES, STEPS), BATCH_SIZE, random=random)
            ],
            float,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, nargs="?", default="latch.png")
    parser.add_argument("--epochs", type=int, default=40)
    parser.add_argument("--seeds", type=int, default=4, help="one unit's start decides its fate")
    args = parser.parse_args()

    figure = Figure(figsize=(9, 5), layout="constrained")
    axes = figure.subplots(2, 2, sharex=True, sharey="row")
    for (losses, norms), cell in zip(axes.T, ("rnn", "gru"), strict=True):
        for clip, label in ((False, "not clipped"), (True, f"clipped to {MAX_NORM:g}")):
            runs = np.array([train(cell, clip, args.epochs, seed) for seed in range(args.seeds)])
            runs = runs.reshape(args.seeds, args.epochs, -1, 2)
            loss, norm = runs[..., 0].mean(axis=2).T, runs[..., 1].max(axis=2).T  # [epochs, seeds]
            epochs, style = range(1, args.epochs + 1), "C1--" if clip else "C0-"
            losses.plot(epochs, loss, style, linewidth=1)[0].set_label(label)
            norms.plot(epochs, norm, style, linewidth=1)
            print(f"{cell}, {label}: final loss of each seed {loss[-1].round(1).tolist()}")
        losses.set(title=cell.upper(), ylabel="mean loss of a batch")
        norms.set(xlabel="epoch", ylabel="largest gradient norm", yscale="log")
    axes[0, 0].legend()
    figure.savefig(args.output, dpi=90)


if __name__ == "__main__":
    main()
