"""The jobs that tag, with exported models unless a row says otherwise."""

from collections.abc import Iterator
from pathlib import Path

from running_text import write_back, write_documents

import ner
from benchmarks import crfsuite_peer, ours, spacy_peer
from benchmarks.bench import Bench, Row, tokens
from benchmarks.processes import ask, peer_python, side
from ner.presets import PRESETS

COUNTING, NETWORKS = ("hmm", "crf"), ("bilstm-crf", "idcnn", "transformer")
TAGGERS = COUNTING + NETWORKS
SIZES = {name: f"{len(PRESETS[name]['templates'])} templates / 20" for name in COUNTING}
SPACY_SIZES = f"2 × {PRESETS['bilstm-crf']['hidden_size']} LSTM units / 4 convolutions of 96"


def _run(bench: Bench, preset: str) -> Path:
    return bench.runs / f"{preset}-0"


def tagging(bench: Bench) -> Iterator[Row]:
    """Tokens in and tags out, on the test set. Sentences stand alone, unless a row says not."""
    sentences = tokens(bench.test)
    they = side(crfsuite_peer.tag_tokens, model=bench.crfsuite(), sentences=sentences)

    def row(preset: str, model: Path, how: str = "") -> Row:
        we, sizes = side(ours.tag_tokens, model=model, sentences=sentences), SIZES.get(preset, "")
        return bench.compare(f"`{preset}` tagging{how}", we, "CRFsuite", they, sizes, bench.test)

    for preset in TAGGERS:
        yield row(preset, bench.exported(_run(bench, preset)))
    for preset in NETWORKS:
        model = bench.exported(_run(bench, preset))
        we = side(ours.tag_documents, model=model, path=bench.conll("testb"))
        yield bench.compare(f"`{preset}` tagging documents", we, "CRFsuite", they, gold=bench.test)
        yield row(preset, bench.exported(_run(bench, preset), int8=True), ", `--int8`")
    for preset in ("crf", "bilstm-crf"):
        yield row(preset, _run(bench, preset), ", on TensorFlow")


def other_inputs(bench: Bench) -> Iterator[Row]:
    """Tagging again, on inputs that no setting was chosen for."""
    tweets = tokens(ner.read(bench.data / "wnut17" / "wnut17train.conll"))
    stream = [token for sentence in bench.test for token in sentence.tokens]
    news = [s for name in ("train", "testa", "testb") for s in tokens(ner.read(bench.conll(name)))]
    long = [stream[at : at + 1000] for at in range(0, len(stream), 1000)]
    for name, sentences, presets in (
        ("tweets", tweets, ["crf", "bilstm-crf"]),
        (f"{sum(map(len, news + tweets)):,} tokens", news + tweets, ["crf", "bilstm-crf"]),
        ("sentences of 1,000 tokens", long, ["hmm", "crf", "bilstm-crf"]),
    ):
        they = side(crfsuite_peer.tag_tokens, model=bench.crfsuite(), sentences=sentences)
        models = [bench.exported(_run(bench, preset)) for preset in presets]
        sides = [side(ours.tag_tokens, model=model, sentences=sentences) for model in models]
        their, *ours_by_preset = bench.alternate(they, *sides)
        for preset, our in zip(presets, ours_by_preset, strict=True):
            yield Row(f"`{preset}` tagging {name}", our, "CRFsuite", their, SIZES.get(preset, ""))


def many_tags(bench: Bench) -> Iterator[Row]:
    """Parts of speech, each split by whether its word has a capital, make many tags."""
    parts = ner.read(bench.conll("testa"), tag_column=2)
    tags = [
        [tag + "*" * w[0].isupper() for w, tag in zip(s.tokens, s.tags, strict=True)] for s in parts
    ]
    file, sentences = bench.write(parts.with_tags(tags, parts.scheme)), tokens(bench.test)
    count, job = len({tag for each in tags for tag in each}), {"train": file, "dev": file}
    model = bench.kept("crfsuite-many", lambda m: ask(crfsuite_peer.train, **job, model=m, steps=3))
    they = side(crfsuite_peer.tag_tokens, model=model, sentences=sentences)

    def trained(preset: str) -> Path:
        flags = ["--preset", preset, "-dt", file, "--held-out", "0.1", "--epochs", "1"]
        return bench.kept(
            f"{preset}-many", lambda run: ask(ours.command, arguments=["train", *flags, "-m", run])
        )

    for preset in COUNTING:
        we = side(ours.tag_tokens, model=bench.exported(trained(preset)), sentences=sentences)
        name = f"`{preset}` tagging with {count} tags"
        yield bench.compare(name, we, "CRFsuite", they, SIZES[preset])


def text(bench: Bench) -> Iterator[Row]:
    """The test set, written back as running text."""
    documents = [text for text, _ in write_documents(bench.test.sentences)]
    short = [write_back(s.tokens)[0] for s in bench.test if 8 <= len(s.tokens) <= 12]
    model = bench.exported(_run(bench, "bilstm-crf"))
    for job, name, texts in (
        ("`bilstm-crf` on raw text", "tag_texts", documents),
        ("`bilstm-crf` on one short sentence", "tag_singly", short),
    ):
        we = side(getattr(ours, name), model=model, texts=texts)
        they = side(getattr(spacy_peer, name), peer_python(), model=bench.spacy_model, texts=texts)
        yield bench.compare(job, we, "spaCy", they, SPACY_SIZES)


def first_line(bench: Bench) -> Iterator[Row]:
    """The whole command `tag`, for one line."""
    (line := bench.new_path()).write_text("Ada Lovelace lived in London.\n")
    for name, model in (
        ("`crf`", bench.exported(_run(bench, "crf"))),
        ("`bilstm-crf`", bench.exported(_run(bench, "bilstm-crf"))),
        ("`bilstm-crf` on TensorFlow", _run(bench, "bilstm-crf")),
    ):
        (answers,) = bench.alternate(side(ours.command, arguments=["tag", "-m", model, line]))
        yield Row(f"`tag` with {name}, one line", answers)
