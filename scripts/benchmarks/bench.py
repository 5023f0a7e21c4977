"""What the jobs share: data, trained models, and the way to compare two sides."""

import shutil
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

import ner
from benchmarks import crfsuite_peer, ours
from benchmarks.processes import Answer, Sentences, Side, ask
from ner.corpus.formats.writing import format_columns
from ner.corpus.schemes import BIO
from ner.corpus.sentence import Corpus


class Row(NamedTuple):
    """Each side's answers, round by round."""

    job: str
    ours: list[Answer]
    peer: str = ""
    theirs: list[Answer] | None = None
    sizes: str = ""  # where the two models differ in size

    def ratios(self) -> list[float]:
        """How many times faster we were in each round."""
        rounds = zip(self.ours, self.theirs or [], strict=False)
        return [their["seconds"] / our["seconds"] for our, their in rounds]


def summary(answers: list[Answer]) -> Answer:
    """The last round's answer, with the median seconds of all."""
    return answers[-1] | {"seconds": statistics.median(each["seconds"] for each in answers)}


def tokens(corpus: Corpus) -> Sentences:
    return [list(sentence.tokens) for sentence in corpus]


def scored(answer: Answer, gold: Corpus) -> Answer:
    """With the `f1` of its `tags`, if it has any."""
    if "tags" not in answer:
        return answer
    guess = ner.read(zip(tokens(gold), answer["tags"], strict=True))
    return answer | {"f1": ner.score(gold, guess).f1}


@dataclass
class Bench:
    data: Path  # has assignment/, conll2003/, crossner/ and wnut17/
    runs: Path  # has the folders that `reproduce conll2003` made
    vectors: list[str]
    spacy_model: str
    scratch: Path
    rounds: int = 1

    def alternate(self, *sides: Side, gold: Corpus | None = None) -> list[list[Answer]]:
        """Each side's answers, taken in turns. With `gold`, the last ones are scored."""
        rounds = [[next(side) for side in sides] for _ in range(self.rounds)]
        if gold:
            rounds[-1] = [scored(answer, gold) for answer in rounds[-1]]
        return [list(answers) for answers in zip(*rounds, strict=True)]

    def compare(
        self, job: str, we: Side, peer: str, they: Side, sizes: str = "", gold: Corpus | None = None
    ) -> Row:
        our, their = self.alternate(we, they, gold=gold)
        return Row(job, our, peer, their, sizes)

    def conll(self, name: str) -> Path:
        return self.data / "conll2003" / f"eng.{name}"

    @cached_property
    def test(self) -> Corpus:
        return ner.read(self.conll("testb"))

    @cached_property
    def in_bio(self) -> dict[str, Path]:
        """CoNLL-2003's `train` and `dev`, in the one form that CRFsuite's side reads."""
        files = {"train": self.conll("train"), "dev": self.conll("testa")}
        return {name: self.write(ner.read(path).in_scheme(BIO)) for name, path in files.items()}

    def new_path(self) -> Path:
        return Path(mkdtemp(dir=self.scratch), "new")

    def write(self, corpus: Corpus) -> Path:
        (path := self.new_path()).write_text(format_columns(corpus), encoding="utf-8")
        return path

    def kept(self, name: str, make: Callable[[Path], object], *sources: Path) -> Path:
        """A file or folder beside the runs, made anew only if one of its `sources` is newer."""
        path = self.runs.resolve().with_name(f"{self.runs.resolve().name}-benchmark") / name
        if not path.exists() or any(s.stat().st_mtime > path.stat().st_mtime for s in sources):
            make(new := self.new_path())
            path.parent.mkdir(exist_ok=True)
            shutil.rmtree(path, ignore_errors=True)
            shutil.move(new, path)
        return path

    def exported(self, run: Path, int8: bool = False) -> Path:
        """The run's export, by today's code."""
        command: list = ["export", "-m", run, *["--int8"] * int8]
        return self.kept(
            f"{run.name}-{'int8' if int8 else 'float32'}",
            lambda out: ask(ours.command, arguments=[*command, out]),
            *run.rglob("*"),
            *Path(ner.__file__).parent.rglob("*.py"),
        )

    def crfsuite(self) -> Path:
        """Its model of CoNLL-2003."""
        return self.kept("crfsuite", lambda out: ask(crfsuite_peer.train, **self.in_bio, model=out))
