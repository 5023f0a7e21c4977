"""Build gensim, which `embed` needs, and install it for this Python. It takes a C++ compiler.

    python scripts/install_gensim.py

gensim 4.4.0 has no wheel for Python 3.14, and its source archive holds C from a Cython too old for
that. Without those files, gensim's own build generates them anew.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

VERSION = "4.4.0"


def pip(*arguments: str | Path) -> None:
    if status := subprocess.call([sys.executable, "-m", "pip", "--quiet", *arguments]):
        sys.exit(status)


def drop_lines(path: Path, word: bytes) -> None:
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(line for line in lines if word not in line))


def main() -> None:
    with TemporaryDirectory() as folder:
        pip("download", "--no-deps", "--no-binary=gensim", "-d", folder, f"gensim=={VERSION}")
        source = Path(folder, f"gensim-{VERSION}")
        shutil.unpack_archive(f"{source}.tar.gz", folder)
        for generated in [*source.rglob("*.c"), *source.rglob("*.cpp")]:
            generated.unlink()
        # The archive lacks the Cython source of the search by edit distance, which we do not use.
        drop_lines(source / "setup.py", b"fastss")
        drop_lines(source / "gensim/similarities/__init__.py", b"levenshtein")
        pip("install", source)


if __name__ == "__main__":
    main()
