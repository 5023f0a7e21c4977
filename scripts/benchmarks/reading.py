"""Reading ten times the tokens should take ten times as long."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat

from ner.corpus.reading import read


def measure(data_dir: Path) -> list[tuple[str, str, float, float]]:
    """Two million tokens in one file, against the same tokens read from ten."""
    train = data_dir / "conll2003" / "eng.train"
    with TemporaryDirectory() as scratch:
        large = Path(scratch, "large.conll")
        large.write_bytes((train.read_bytes() + b"\n") * 10)
        whole, tenth = (
            min(repeat(partial(read, path), "gc.enable()", repeat=2, number=1))
            for path in (large, train)
        )
    return [("read 2 million tokens", "10 × our time for a tenth", whole, 10 * tenth)]
