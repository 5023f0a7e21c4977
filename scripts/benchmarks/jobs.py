"""The jobs: each gives both sides the same input, and yields rows of the table."""

import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from running_text import write_back, write_documents

import ner
from benchmarks import (
    crfsuite_peer,
    ours,
    pytorch_peer,
    seqeval_peer,
    spacy_peer,
    sweeps,
    transformers_peer,
)
from benchmarks.processes import Answer, Sentences, ask, peer_python
from ner.config import Config
from ner.corpus.formats.writing import format_columns
from ner.corpus.schemes import BIO
from ner.corpus.sentence import Corpus
from ner.features.language import ENGLISH
from ner.features.vectors.sources import is_model
from ner.runs.folder import RunFolder

TAGGERS = ("hmm", "crf", "bilstm-crf", "idcnn", "transformer")
EPOCHS = 3
BERT_SENTENCES = 600


class Row(NamedTuple):
    job: str
    ours: Answer
    peer: str = ""
    theirs: Answer | None = None


@dataclass
class Bench:
    """What the jobs share."""

    data: Path  # has assignment/, conll2003/, crossner/ and wnut17/
    runs: Path  # has the folders that `reproduce conll2003` made
    vectors: list[str]
    spacy_model: str
    scratch: Path

    def conll(self, name: str) -> Path:
        return self.data / "conll2003" / f"eng.{name}"

    def write(self, name: str, corpus: Corpus) -> Path:
        (self.scratch / name).write_text(format_columns(corpus), encoding="utf-8")
        return self.scratch / name

    @cached_property
    def test(self) -> Corpus:
        return ner.read(self.conll("testb"))

    @cached_property
    def crfsuite(self) -> Answer:
        """Its training, on the tags in BIO, and the `model` that comes of it."""
        train, dev = (ner.read(self.conll(name)).in_scheme(BIO) for name in ("train", "testa"))
        files = {"train": self.write("train", train), "dev": self.write("dev", dev)}
        files["model"] = self.scratch / "crfsuite"
        return _scored(ask(crfsuite_peer.train, **files), dev) | files


def _tokens(corpus: Corpus) -> Sentences:
    return [list(sentence.tokens) for sentence in corpus]


def _scored(answer: Answer, gold: Corpus) -> Answer:
    guess = ner.read(zip(_tokens(gold), answer.pop("tags"), strict=True))
    return answer | {"f1": ner.score(gold, guess).f1}


def _training(bench: Bench, name: str, *flags: object) -> tuple[Answer, list[dict[str, float]]]:
    """A whole `train` command, and its metrics."""
    folder = RunFolder(bench.scratch / name)
    answer = ask(ours.command, arguments=["train", "-m", folder.path, *map(str, flags)])
    return answer | {"f1": max(row["dev_f1"] for row in folder.history())}, folder.history()


def epochs(bench: Bench) -> Iterator[Row]:
    """The F1 is that on dev after the timed epochs, far from the end of training."""
    assignment = [bench.data / "assignment" / f"{name}.conll" for name in ("train", "dev")]
    conll = [bench.conll("train"), bench.conll("testa")]
    for preset, (train, dev), vectors in (
        ("rnn", assignment, []),
        ("gru", assignment, []),
        ("bilstm-crf", conll, bench.vectors),
    ):
        job = {"preset": preset, "train": train, "dev": dev, "vectors": vectors, "count": EPOCHS}
        we, they = (
            _scored(ask(side.epochs, **job), ner.read(dev)) for side in (ours, pytorch_peer)
        )
        yield Row(f"an epoch of `{preset}`", we, "PyTorch", they)


def static(bench: Bench) -> Iterator[Row]:
    train = bench.data / "assignment" / "train.conll"
    for preset in ("rnn", "gru"):
        job: Answer = {"preset": preset, "train": train, "dev": train, "vectors": [], "count": 1}
        we, they = (ask(ours.epochs, **job, unroll=unroll) for unroll in ("dynamic", "static"))
        yield Row(f"the first epoch of `{preset}`", we, "`--unroll static`", they)


def crf(bench: Bench) -> Iterator[Row]:
    """Whole processes; ours has the fewest epochs that match CRFsuite's dev F1."""
    they = bench.crfsuite
    files = "-dt", they["train"], "-dd", they["dev"]
    for count in range(1, Config.create("crf").min_epochs + 1):
        we, _ = _training(bench, f"crf-{count}", "--preset", "crf", *files, "--epochs", count)
        if we["f1"] >= they["f1"]:
            yield Row("`crf`, from files to CRFsuite's dev F1", we, "CRFsuite", they)
            return
    raise SystemExit("error: `crf` never reached CRFsuite's dev F1")


def tagging(bench: Bench) -> Iterator[Row]:
    """Tokens in and tags out, on the test set."""
    test = bench.test
    they = ask(crfsuite_peer.tag_tokens, model=bench.crfsuite["model"], sentences=_tokens(test))
    they = _scored(they, test)
    for preset in TAGGERS:
        we = ask(ours.tag_tokens, model=bench.runs / f"{preset}-0", sentences=_tokens(test))
        yield Row(f"`{preset}` tagging", _scored(we, test), "CRFsuite", they)


def other_inputs(bench: Bench) -> Iterator[Row]:
    """Tagging again, on inputs that no setting was chosen for."""
    tweets = _tokens(ner.read(bench.data / "wnut17" / "wnut17train.conll"))
    stream = [token for sentence in bench.test for token in sentence.tokens]
    news = [s for name in ("train", "testa", "testb") for s in _tokens(ner.read(bench.conll(name)))]
    inputs = {
        "tweets": tweets,
        f"{sum(map(len, news + tweets)):,} tokens": news + tweets,
        "sentences of 1,000 tokens": [stream[at : at + 1000] for at in range(0, len(stream), 1000)],
    }
    for name, sentences in inputs.items():
        they = ask(crfsuite_peer.tag_tokens, model=bench.crfsuite["model"], sentences=sentences)
        for preset in ("crf", "bilstm-crf"):
            we = ask(ours.tag_tokens, model=bench.runs / f"{preset}-0", sentences=sentences)
            yield Row(f"`{preset}` tagging {name}", we, "CRFsuite", they)

    # Parts of speech, each split by whether its word has a capital, make many tags.
    parts = ner.read(bench.conll("testa"), tag_column=2)
    tags = [
        [tag + "*" * w[0].isupper() for w, tag in zip(s.tokens, s.tags, strict=True)] for s in parts
    ]
    file, model = bench.write("parts", parts.with_tags(tags, parts.scheme)), bench.scratch / "many"
    ask(crfsuite_peer.train, train=file, dev=file, model=model, steps=3)
    _training(bench, "crf-many", "--preset", "crf", "-dt", file, "--held-out", 0.1, "--epochs", 1)
    they = ask(crfsuite_peer.tag_tokens, model=model, sentences=_tokens(bench.test))
    we = ask(ours.tag_tokens, model=bench.scratch / "crf-many", sentences=_tokens(bench.test))
    yield Row(f"`crf` tagging with {len({t for s in tags for t in s})} tags", we, "CRFsuite", they)


def text(bench: Bench) -> Iterator[Row]:
    """The test set, written back as running text."""
    documents = [text for text, _ in write_documents(bench.test.sentences)]
    short = [write_back(s.tokens)[0] for s in bench.test if 8 <= len(s.tokens) <= 12]
    for job, name, texts in (
        ("`bilstm-crf` on raw text", "tag_texts", documents),
        ("`bilstm-crf` on one short sentence", "tag_singly", short),
    ):
        we = ask(getattr(ours, name), model=bench.runs / "bilstm-crf-0", texts=texts)
        they = ask(getattr(spacy_peer, name), peer_python(), model=bench.spacy_model, texts=texts)
        yield Row(job, we, "spaCy", they)


def bert(bench: Bench) -> Iterator[Row]:
    config, dice = Config.create("bert"), random.Random(0)
    train = dice.sample(ner.read(bench.conll("train")).in_scheme(BIO).sentences, BERT_SENTENCES)
    job = {
        "train": [(sentence.tokens, sentence.tags) for sentence in train],
        "text": dice.sample(_tokens(bench.test), BERT_SENTENCES),
        "name": ENGLISH.pretrained,
        "dtype": ask(ours.native_precision)["dtype"],
    }
    we = ask(ours.fine_tune, **job)
    job |= {"frozen_share": config.frozen_share}
    they = ask(transformers_peer.fine_tune, peer_python(), **job, updates=we["updates"])
    for part in ("training", "tagging"):
        our, their = (side | {"seconds": side[part]} for side in (we, they))
        peer = f"Transformers, {job['dtype']}"
        yield Row(f"`bert` {part}, {BERT_SENTENCES} sentences", our, peer, their)


def small_corpora(bench: Bench) -> Iterator[Row]:
    """Whole processes, from a few hundred sentences to the test set's tags, with no dev data."""
    dtype = ask(ours.native_precision)["dtype"]
    for domain in ("ai", "music", "politics"):
        train, test = (bench.data / "crossner" / domain / f"{n}.txt" for n in ("train", "test"))
        folder, gold = RunFolder(bench.scratch / domain), ner.read(test)
        flags = ["--preset", "bert", "-dt", train, "--data-test", test, "-m", folder.path]
        we = ask(ours.command, arguments=["train", *flags])
        we["f1"] = json.loads(folder.test_scores.read_bytes())["f1"]
        job: Answer = {
            "train": [(s.tokens, s.tags) for s in ner.read(train)],
            "text": _tokens(gold),
        }
        job |= {"name": ENGLISH.pretrained, "dtype": dtype}
        they = _scored(ask(transformers_peer.small_corpus, peer_python(), **job), gold)
        yield Row(f"`bert` on CrossNER's `{domain}`", we, f"Transformers, {dtype}", they)


def commands(bench: Bench) -> Iterator[Row]:
    """What surrounds the inner loops."""
    files = [bench.data / "assignment" / f"{name}.conll" for name in ("train", "dev")]
    run, history = _training(bench, "rnn", "-dt", files[0], "-dd", files[1])
    outside = run["seconds"] - sum(row["train_seconds"] for row in history)
    yield Row("`train`, ten epochs of `rnn`, less their steps", run | {"seconds": outside})

    (line := bench.scratch / "line.txt").write_text("Ada Lovelace lived in London.\n")
    arguments = ["tag", "-m", bench.runs / "bilstm-crf-0", line]
    yield Row("`tag` with `bilstm-crf`, one line", ask(ours.command, arguments=arguments))

    words = sorted({token for s in ner.read(bench.conll("train")) for token in s.tokens})
    for path in (Path(source) for source in bench.vectors if not is_model(source)):
        job = f"reading {path.stat().st_size / 1e6:.0f} MB of vectors"
        for again in ("", " again"):  # we keep no cache, though the system may
            yield Row(job + again, ask(ours.read_vectors, path=path, words=words))


def scoring(bench: Bench) -> Iterator[Row]:
    """Scoring the test set with one tag in twenty changed, and reading a large corpus."""
    gold, dice = [list(s.tags) for s in bench.test.in_scheme(BIO)], random.Random(0)
    pool = [tag for tags in gold for tag in tags]
    guess = [[dice.choice(pool) if dice.random() < 0.05 else t for t in tags] for tags in gold]
    we, they = (ask(side.score, gold=gold, guess=guess) for side in (ours, seqeval_peer))
    yield Row("scoring lists of tags", we, "seqeval", they)
    yield Row("scoring corpora once read", we | {"seconds": we["from_corpora"]}, "seqeval", they)

    (large := bench.scratch / "large").write_bytes((bench.conll("train").read_bytes() + b"\n") * 10)
    whole, tenth = (ask(ours.read_corpus, path=path) for path in (large, bench.conll("train")))
    tenfold = tenth | {"seconds": 10 * tenth["seconds"]}
    yield Row("reading 2 million tokens", whole, "a tenth, ten times", tenfold)


JOBS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    job.__name__: job
    for job in (
        epochs,
        static,
        crf,
        tagging,
        other_inputs,
        text,
        bert,
        small_corpora,
        commands,
        scoring,
    )
}
JOBS["sweep"] = lambda bench: iter([Row(*sweeps.sweep_and_loop(bench.data, bench.scratch))])
