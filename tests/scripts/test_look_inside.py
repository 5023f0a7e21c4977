from pathlib import Path

import numpy as np

import ner
from scripts import look_inside


def test_the_panels_hold_the_gates_and_the_marginals():
    tagger, tokens = ner.load(Path(__file__).parents[1] / "stored_runs/gru"), ["in", "Oslo"]
    figure = look_inside.draw(tagger, tokens, 0, "forward")
    panels = {axes.get_title(): axes.images[0].get_array() for axes in figure.axes if axes.images}
    assert [*panels] == ["z", "r", "c", "h", "P(tag)"]
    assert np.array_equal(panels["z"], ner.inside.gates(tagger, [tokens])[0]["z"])
    assert np.array_equal(panels["P(tag)"], tagger.probabilities([tokens])[0])
