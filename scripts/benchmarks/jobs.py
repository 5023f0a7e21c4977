"""The jobs: each gives both sides the same input, and yields rows of the table."""

import json
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from zlib import crc32

import ner
from benchmarks import crfsuite_peer, ours, pytorch_peer, seqeval_peer, transformers_peer
from benchmarks.bench import Bench, Row, scored, tokens
from benchmarks.pretrained import bert_int8
from benchmarks.processes import Answer, Side, ask, peer_python, side
from benchmarks.sweeps import sweep
from benchmarks.tagging import SIZES, first_line, many_tags, other_inputs, tagging, text
from ner.config import Config
from ner.corpus.schemes import BIO
from ner.corpus.sentence import Corpus
from ner.features.language import ENGLISH
from ner.features.vectors.sources import is_model
from ner.runs.folder import RunFolder

BERT_SENTENCES = 600


def _trainings(bench: Bench, *flags: object) -> Side:
    """Whole `train` commands, each with its `run` folder."""
    while True:
        run = RunFolder(bench.new_path())
        answer = ask(ours.command, arguments=["train", "-m", run.path, *map(str, flags)])
        yield answer | {"run": run}


def _with_dev_f1(answer: Answer) -> Answer:
    return answer | {"f1": max(row["dev_f1"] for row in answer["run"].history())}


def _timing(answers: list[Answer], part: str) -> list[Answer]:
    return [answer | {"seconds": answer[part]} for answer in answers]


def _epochs(bench: Bench, preset: str, files: list[Path], vectors: list, sizes: str = "") -> Row:
    """A round is an epoch. The F1 is that on dev after the last, far from the end of training."""
    train, dev = files
    job = {"preset": preset, "train": train, "dev": dev, "vectors": vectors, "count": bench.rounds}
    we, they = side(ours.epochs, **job), side(pytorch_peer.epochs, **job)
    return bench.compare(f"an epoch of `{preset}`", we, "PyTorch", they, sizes, ner.read(dev))


def epochs(bench: Bench) -> Iterator[Row]:
    files = [bench.data / "assignment" / f"{name}.conll" for name in ("train", "dev")]
    for preset in ("rnn", "gru"):
        yield _epochs(bench, preset, files, [])


def bilstm_epochs(bench: Bench) -> Iterator[Row]:
    config, files = Config.create("bilstm-crf"), [bench.conll("train"), bench.conll("testa")]
    sizes = (
        f"2 × {config.hidden_size} units, {config.char_filters} filters, documents / 2 × 200, 50"
    )
    yield _epochs(bench, "bilstm-crf", files, bench.vectors, sizes)


def static(bench: Bench) -> Iterator[Row]:
    train = bench.data / "assignment" / "train.conll"

    def first_epochs(**settings: str) -> Side:
        while True:
            yield ask(ours.epochs, train=train, dev=train, vectors=[], count=1, **settings)

    for preset in ("rnn", "gru"):
        we, they = (first_epochs(preset=preset, unroll=way) for way in ("dynamic", "static"))
        yield bench.compare(f"the first epoch of `{preset}`", we, "`--unroll static`", they)


def crf(bench: Bench) -> Iterator[Row]:
    """Whole processes; ours has the fewest epochs that match CRFsuite's dev F1."""
    files, dev = bench.in_bio, ner.read(bench.in_bio["dev"])

    def to_reach(f1: float) -> Answer:
        flags = "--preset", "crf", "-dt", files["train"], "-dd", files["dev"]
        for count in range(1, Config.create("crf").min_epochs + 1):
            if (we := _with_dev_f1(next(_trainings(bench, *flags, "--epochs", count))))["f1"] >= f1:
                return we
        raise SystemExit("error: `crf` never reached CRFsuite's dev F1")

    our, their = [], []
    for _ in range(bench.rounds):
        their.append(scored(ask(crfsuite_peer.train, **files, model=bench.new_path()), dev))
        our.append(to_reach(their[-1]["f1"]))
    yield Row("`crf`, from files to CRFsuite's dev F1", our, "CRFsuite", their, SIZES["crf"])


def _in_66_types(corpus: Corpus) -> Corpus:
    """As many as Few-NERD has. A hash of its text sends each entity to a part of its type."""
    parts, tags = {"PER": 17, "ORG": 17, "LOC": 16, "MISC": 16}, []
    for sentence, spans in zip(corpus, corpus.spans(), strict=True):
        hashes = (crc32(" ".join(sentence.tokens[a:b]).encode()) for a, b, _ in spans)
        pairs = zip(spans, hashes, strict=True)
        split = [span._replace(label=f"{span.label}{n % parts[span.label]}") for span, n in pairs]
        tags.append(BIO.encode(split, len(sentence.tokens)))
    return corpus.with_tags(tags, BIO)


def many_types(bench: Bench) -> Iterator[Row]:
    """Whole processes: our default training against 30 of CRFsuite's usual 100 slow steps."""
    train, dev = (_in_66_types(ner.read(bench.conll(name))) for name in ("train", "testa"))
    files = {"train": bench.write(train), "dev": bench.write(dev)}
    flags = "--preset", "crf", "-dt", files["train"], "-dd", files["dev"]
    we = map(_with_dev_f1, _trainings(bench, *flags))
    they = side(crfsuite_peer.train, **files, model=bench.new_path(), steps=30)
    yield bench.compare("`crf` with 66 types, from files", we, "CRFsuite", they, SIZES["crf"], dev)


def bert(bench: Bench) -> Iterator[Row]:
    config, dice = Config.create("bert"), random.Random(0)
    train = dice.sample(ner.read(bench.conll("train")).in_scheme(BIO).sentences, BERT_SENTENCES)
    job = {
        "train": [(sentence.tokens, sentence.tags) for sentence in train],
        "text": dice.sample(tokens(bench.test), BERT_SENTENCES),
        "name": ENGLISH.pretrained,
        "dtype": ask(ours.native_precision)["dtype"],
    }
    our, their = [], []
    for _ in range(bench.rounds):
        our.append(ask(ours.fine_tune, **job))
        alike = {"frozen_share": config.frozen_share, "updates": our[-1]["updates"]}
        their.append(ask(transformers_peer.fine_tune, peer_python(), **job, **alike))
    for part in ("training", "tagging"):
        name, peer = f"`bert` {part}, {BERT_SENTENCES} sentences", f"Transformers, {job['dtype']}"
        yield Row(name, _timing(our, part), peer, _timing(their, part))


def small_corpora(bench: Bench) -> Iterator[Row]:
    """Whole processes, from a few hundred sentences to the test set's tags, with no dev data."""
    dtype = ask(ours.native_precision)["dtype"]
    for domain in ("ai", "music", "politics"):
        train, test = (bench.data / "crossner" / domain / f"{n}.txt" for n in ("train", "test"))
        gold, examples = ner.read(test), [(s.tokens, s.tags) for s in ner.read(train)]
        job = {"train": examples, "text": tokens(gold), "name": ENGLISH.pretrained, "dtype": dtype}
        we = _trainings(bench, "--preset", "bert", "-dt", train, "--data-test", test)
        they = side(transformers_peer.small_corpus, peer_python(), **job)
        our, their = bench.alternate(we, they, gold=gold)
        our[-1]["f1"] = json.loads(our[-1]["run"].test_scores.read_bytes())["f1"]
        name, sizes = f"`bert` on CrossNER's `{domain}`", "half of the layers tuned / all"
        yield Row(name, our, f"Transformers, {dtype}", their, sizes)


def commands(bench: Bench) -> Iterator[Row]:
    """What surrounds the inner loops."""
    files = [bench.data / "assignment" / f"{name}.conll" for name in ("train", "dev")]
    (answers,) = bench.alternate(_trainings(bench, "-dt", files[0], "-dd", files[1]))
    for answer in answers:
        answer["seconds"] -= sum(row["train_seconds"] for row in answer["run"].history())
    yield Row("`train`, ten epochs of `rnn`, less their steps", answers)

    words = sorted({token for s in ner.read(bench.conll("train")) for token in s.tokens})
    for path in (Path(source) for source in bench.vectors if not is_model(source)):
        (answers,) = bench.alternate(side(ours.read_vectors, path=path, words=words))
        yield Row(f"reading {path.stat().st_size / 1e6:.0f} MB of vectors", answers)


def scoring(bench: Bench) -> Iterator[Row]:
    """Scoring the test set with one tag in twenty changed, and reading a large corpus."""
    gold, dice = [list(s.tags) for s in bench.test.in_scheme(BIO)], random.Random(0)
    pool = [tag for tags in gold for tag in tags]
    guess = [[dice.choice(pool) if dice.random() < 0.05 else t for t in tags] for tags in gold]
    they = side(seqeval_peer.score, gold=gold, guess=guess)
    for name, as_corpora in (("lists of tags", False), ("corpora once read", True)):
        we = side(ours.score, gold=gold, guess=guess, as_corpora=as_corpora)
        yield bench.compare(f"scoring {name}", we, "seqeval", they)

    (large := bench.new_path()).write_bytes((bench.conll("train").read_bytes() + b"\n") * 10)
    whole, tenth = (side(ours.read_corpus, path=path) for path in (large, bench.conll("train")))
    tenfold = (answer | {"seconds": 10 * answer["seconds"]} for answer in tenth)
    yield bench.compare("reading 2 million tokens", whole, "a tenth, ten times", tenfold)


Job = Callable[[Bench], Iterator[Row]]

# Only short jobs are run again on one core. A round of a long one takes minutes, so it has fewer.
SHORT: list[Job] = [epochs, bilstm_epochs, tagging, other_inputs, many_tags, text, bert_int8]
LONG: list[Job] = [static, crf, many_types, bert, small_corpora, commands, sweep]
JOBS = {job.__name__: job for job in (*SHORT, first_line, scoring, *LONG)}
