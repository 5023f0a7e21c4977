"""Public data sets: where they are kept, who made them, and how to fetch them."""

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path

from ner.errors import DataError
from ner.files import replacing

logger = logging.getLogger(__name__)

GITHUB = "https://raw.githubusercontent.com"
_CONLL_TERMS = (
    "The text is Reuters news, for research use only, under Reuters' agreement for its corpus."
)


@dataclass(frozen=True)
class Dataset:
    """The files of one folder of a GitHub repository, at a fixed commit."""

    folder: str  # OWNER/REPOSITORY/COMMIT/PATH
    checksums: dict[str, str]  # by file name, as `git hash-object` prints them
    train: str
    dev: str
    test: str
    credit: str
    terms: str


DATASETS = {
    "assignment": Dataset(
        folder="hankcs/CS224n/873e82c8d451dc31866a7735c5fd96df2343a636/assignment3/data",
        checksums={
            "train.conll": "0e1d5d3f97eb276f65edb3f62763ed1ce52f937c",
            "dev.conll": "55f3ba433f4cbd8f2c5bc6a1585e02f403761b12",
            "test.masked": "69158d57166179f4b50003e8095a487a76f41127",
            "tiny.conll": "d4cc63dc62eff75c4b97a1268aab7ec92459869f",
            "vocab.txt": "19d518f85ccf1d6237142fba003599039f9a9905",
            "wordVectors.txt": "2afdc947bba871dceb04efa98d002a6cc7862764",
        },
        train="train.conll",
        dev="dev.conll",
        test="test.masked",  # every label is O, so it can be tagged but not scored
        credit="CoNLL-2003 (Tjong Kim Sang and De Meulder 2003), as prepared for Stanford's CS224n",
        terms=_CONLL_TERMS,
    ),
    "conll2003": Dataset(
        folder="glample/tagger/1c9618889fb89500cc5e70c45c27859b89d44449/dataset",
        checksums={
            "eng.train": "bd57333c769a1b5fdb28285275234f908672b608",
            "eng.testa": "f6d1cabbcd644c1f01abb064bda5c9b7a5a4aa15",
            "eng.testb": "e7e0be8f4742e7e061a0001a0344f14f54c0027a",
        },
        train="eng.train",
        dev="eng.testa",
        test="eng.testb",
        credit="CoNLL-2003 (Tjong Kim Sang and De Meulder 2003)",
        terms=_CONLL_TERMS,
    ),
    "wnut17": Dataset(
        folder="leondz/emerging_entities_17/e52a2d2a71ac1a051ca2d532eef28653c5c02603",
        checksums={
            "wnut17train.conll": "f492698d4776475fd62851998b7b3623c416c92f",
            "emerging.dev.conll": "128e929f695c9f7499a8e652ee46cd505848e34e",
            "emerging.test.annotated": "a599ac827c810886f53978afca5596a9ab1ef4a6",
        },
        train="wnut17train.conll",
        dev="emerging.dev.conll",
        test="emerging.test.annotated",
        credit="WNUT-17 (Derczynski, Nichols, van Erp and Limsopatham 2017)",
        terms="Creative Commons Attribution 4.0 (CC BY 4.0).",
    ),
    "crossner": Dataset(
        folder="zliucr/CrossNER/2e7ba2a7798c961e3f29fbc51252c5a8d40224bf/ner_data",
        checksums={
            "ai/train.txt": "bd929d7e174df3a8e2051a05e6823e1edbbe80a0",
            "ai/dev.txt": "a1c3e3441097fd2fdc0c585dc16ee4522a398088",
            "ai/test.txt": "572dccc566629caeaddcd50250e4f9ee1689c782",
            "music/train.txt": "70df29bd82b7041a25d89d27740853faf99a352e",
            "music/dev.txt": "0420fbcf609e87d7ced2829b73f7bf8c1ea3249f",
            "music/test.txt": "944c42acc8ade4666d9279a47470b7cc67f554cc",
            "politics/train.txt": "81f30d0a17fa8066567cd84d6e3d299815d8a2c7",
            "politics/dev.txt": "fdf576da994633e730ec01ccb030b0f29df30351",
            "politics/test.txt": "93fcec29aab3fb9cb09e99245a51e39f8b4d2ff3",
        },
        train="ai/train.txt",
        dev="ai/dev.txt",
        test="ai/test.txt",
        credit="Three domains of CrossNER (Liu et al. 2021)",
        terms="The MIT licence; the text is Wikipedia's.",
    ),
}


def download(name: str, data_dir: Path, host: str = GITHUB) -> Path:
    """Fetch what `data_dir/name` still lacks, and return that folder. No file is overwritten."""
    dataset, folder = DATASETS[name], data_dir / name
    logger.info(f"Credit: {dataset.credit}\nTerms: {dataset.terms}")
    for filename, expected in dataset.checksums.items():
        path = folder / filename
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            _fetch(f"{host.rstrip('/')}/{dataset.folder}/{filename}", path, expected)
        elif checksum(path) != expected:
            raise DataError(f"{path} differs from the published file; move it away and try again")
    return folder


def checksum(path: Path) -> str:
    """A file's git blob id, which can be compared with its repository's own listing."""
    with path.open("rb") as file:
        header = b"blob %d\0" % path.stat().st_size
        return hashlib.file_digest(file, lambda: hashlib.sha1(header)).hexdigest()


def _fetch(url: str, path: Path, expected: str) -> None:
    import pooch
    from requests import RequestException

    logger.info(f"Fetching {path}")
    with replacing(path) as scratch:
        try:
            pooch.HTTPDownloader(progressbar=True)(url, scratch, None)
        except RequestException as error:
            cause = type(error).__name__ if error.response is None else error.response.reason
            raise DataError(
                f"cannot fetch {url} ({cause}); check the connection, or save it as {path} by hand"
            ) from None
        if checksum(scratch) != expected:
            raise DataError(f"{url} arrived with the wrong checksum and was not kept; try again")
