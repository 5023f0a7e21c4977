#!/usr/bin/env python3
"""The entry point of a checkout: `python run.py VERB` is the installed `ner VERB`.

    train, evaluate, shell    the assignment's three verbs
    tag, weights              use a trained tagger, and look at it
    export                    ship it, to run without TensorFlow
    check, convert, embed     prepare data
    review                    find wrong labels, and the texts to label next
    score, compare            judge predictions
    sweep                     train many settings and seeds, for a table
    download, reproduce       repeat published experiments

Each is a module of `ner/cli`. To see how a tagger is trained, read `fit` in `ner/training/fit.py`:
it wires preprocessing, epochs, TensorBoard and the confusion matrix together.
"""

import sys

if __name__ == "__main__":
    if sys.version_info < (3, 14):  # noqa: UP036 (pip checks this for `ner`, but not for a checkout)
        sys.exit("error: this needs Python 3.14; make the environment with: python3.14 -m venv")
    from ner.cli import program

    program()
