"""A tagger in a forked process, which has its parent's sessions and none of their threads."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = """
import gc, multiprocessing, os, sys
gc.set_threshold(100_000)
import ner

tagger, unused = (ner.load("tests/stored_runs/window") for _ in range(2))
assert not [name for name in sys.modules if name.startswith("keras")]  # a slow import
TOKENS = [["Peter", "Blackburn", "said"]] * 200

def best(tagger=tagger):
    return tagger.n_best(TOKENS, 2)

expected = best()
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply(best) == pool.apply(best, [tagger]) == expected  # inherited, and pickled
if not os.fork():
    del unused
    gc.collect()
    from ner.model.tuned import session
    session.OWN_THREADS = False
    try:
        best()
    except ner.ModelError as error:
        sys.exit(0 if "spawn" in str(error) else 1)  # which frees all that it has inherited
    sys.exit(1)
assert (status := os.wait()[1]) == 0, status
assert best() == expected
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system does not fork")
def test_a_tagger_answers_after_a_fork_or_names_the_remedy():
    root = Path(__file__).parents[1]
    subprocess.run([sys.executable, "-c", PROGRAM], check=True, cwd=root, timeout=120)
