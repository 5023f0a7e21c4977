"""Draws what a recurrent tagger does with a sentence: its gates, and each tag's probability.

python scripts/look_inside.py results/small "Ada Lovelace left London for Paris ." inside.png
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # so that it runs in a bare checkout

import ner

MOST_UNITS = 16
SIGNED, SHARES = ("RdBu_r", -1, 1), ("Greys", 0, 1)  # colours, and the values at their ends


def draw(tagger: ner.Tagger, tokens: list[str], layer: int, direction: str) -> Figure:
    """A row for each token; a panel for each gate, with a column for each unit; then the tags."""
    [gates] = ner.inside.gates(tagger, [tokens], layer, direction)
    [marginals], [tags] = tagger.probabilities([tokens]), tagger.tag_tokens([tokens])
    liveliest = np.sort(np.argsort(-gates["h"].std(axis=0))[:MOST_UNITS])
    panels = {name: values[:, liveliest] for name, values in gates.items()}

    widths = [len(liveliest)] * len(panels) + [2.2 * len(tagger.tags)]
    figure = Figure(
        figsize=(2.5 + 0.08 * sum(widths), 2 + 0.25 * len(tokens)), layout="constrained"
    )
    *left, last = figure.subplots(1, len(widths), sharey=True, width_ratios=widths)
    images = {}
    for axes, (name, values) in zip(
        [*left, last], [*panels.items(), ("P(tag)", marginals)], strict=True
    ):
        colours, low, high = scale = SIGNED if values.min() < 0 else SHARES
        images[scale] = axes.imshow(values, colours, aspect="auto", vmin=low, vmax=high)
        axes.set(title=name, xticks=[], xlabel="units")
        axes.tick_params(left=False)
    left[0].set_yticks(range(len(tokens)), tokens)
    last.set_xlabel(None)
    last.set_xticks(range(len(tagger.tags)), tagger.tags, rotation=90)
    last.secondary_yaxis("right").set_yticks(range(len(tokens)), tags)
    for image in images.values():
        figure.colorbar(image, ax=last, aspect=30)
    figure.suptitle(f"{tagger.config.cell.upper()}, layer {layer}, {direction}")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a run folder with a recurrent encoder")
    parser.add_argument("sentence", help="its tokens, with spaces between them")
    parser.add_argument("output", type=Path, nargs="?", default="inside.png")
    parser.add_argument("--layer", type=int, default=0)
    parser.add_argument("--direction", choices=("forward", "backward"), default="forward")
    args = parser.parse_args()
    if not (tokens := args.sentence.split()):
        parser.error("the sentence is empty")
    try:
        with rc_context({"text.parse_math": False}):  # a token with dollar signs is no formula
            figure = draw(ner.load(args.model), tokens, args.layer, args.direction)
            figure.savefig(args.output, dpi=90)
    except (ner.NerError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
