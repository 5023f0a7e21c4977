"""Measure what `review` and a teacher are worth, on public corpora.

    python scripts/few_labels.py wrong TRAIN
    python scripts/few_labels.py next TRAIN TEST
    python scripts/few_labels.py teacher TRAIN TEST -m FOLDER [--vectors MODEL]

`wrong` plants mistakes and counts those that `review` lists first. `next` compares the sentences
that it picks with as many random tokens. `teacher` compares a taught `bilstm-crf` with its teacher.
"""

import argparse
import random
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # so that it runs in a bare checkout

import ner
from ner import machine
from ner.config import Config
from ner.corpus.schemes import BIO, Span
from ner.corpus.sentence import Corpus, Sentence
from ner.features.featurizer import load_and_preprocess_data
from ner.studies.picking import best_first
from ner.studies.wrong_labels import quickly_trained
from ner.tagger import Tagger

REVIEWED, SPOILED, LISTED = 2000, 100, 50
LABELLED, PICKED = 300, 100


def split(corpus: Corpus, size: int, seed: int) -> tuple[Corpus, Corpus]:
    """So many random sentences, which keep no documents, and the rest."""
    chosen = set(random.Random(seed).sample(range(len(corpus)), size))
    sample = [replace(corpus[index], document=0) for index in sorted(chosen)]
    rest = corpus[[index not in chosen for index in range(len(corpus))]]
    return replace(corpus, sentences=sample), rest


def mistakes(kind: str, span: Span, types: Sequence[str]) -> list[list[Span]]:
    """What might stand in the place of a span."""
    if kind == "removed":
        return [[]]
    if kind == "swapped":
        return [[span._replace(label=label)] for label in types if label != span.label]
    moves = (-1, 0), (1, 0), (0, -1), (0, 1)
    return [[Span(span.start + a, span.end + b, span.label)] for a, b in moves]


def spoil(corpus: Corpus, kind: str, seed: int) -> tuple[Corpus, set[int]]:
    """The corpus with one mistake in each of some sentences, and their numbers."""
    chance, spans, spoiled = random.Random(seed), corpus.spans(), set[int]()
    types = sorted({span.label for own in spans for span in own})
    for index in chance.sample(range(len(corpus)), len(corpus)):
        if spans[index] and len(spoiled) < SPOILED:
            span = chance.choice(spans[index])
            others = [other for other in spans[index] if other != span]
            options = [sorted(others + new) for new in mistakes(kind, span, types)]
            if options := [each for each in options if _fits(each, corpus[index])]:
                spans[index] = chance.choice(options)
                spoiled.add(index + 1)
    tags = (BIO.encode(own, len(s.tokens)) for own, s in zip(spans, corpus, strict=True))
    return corpus.with_tags(tags, BIO), spoiled


def _fits(spans: Sequence[Span], sentence: Sentence) -> bool:
    edges = [0, *(edge for span in spans for edge in span[:2]), len(sentence.tokens)]
    return edges == sorted(edges) and all(span.start < span.end for span in spans)


def wrong(train: Corpus, seeds: range) -> None:
    for kind in ("removed", "swapped", "shifted"):
        hits = []
        for seed in seeds:
            corpus, spoiled = spoil(split(train, REVIEWED, seed)[0], kind, seed)
            listed = ner.review(corpus, top=LISTED, verbose=False)
            hits.append(len(spoiled & {suspect.sentence for suspect in listed}))
        show(f"{kind}, of the first {LISTED}", hits)


def next_to_label(train: Corpus, test: Corpus, seeds: range) -> None:
    def crf(sentences: Sequence[Sentence]) -> Tagger:
        corpus = replace(train, sentences=sentences)
        return quickly_trained(load_and_preprocess_data(Config.create("crf"), corpus), corpus)

    rows = []
    for seed in seeds:
        labelled, pool = split(train, LABELLED, seed)
        first = crf(labelled.sentences)
        ranked = zip(range(PICKED), best_first(first, [pool]), strict=False)
        picked = [candidate.sentences[0] for _, candidate in ranked]
        tokens = sum(len(sentence.tokens) for sentence in picked)
        drawn = random.Random(seed).sample(list(pool), len(pool))
        sizes = accumulate(len(sentence.tokens) for sentence in drawn)
        drawn = drawn[: next(count for count, size in enumerate(sizes, 1) if size >= tokens)]
        taggers = first, crf([*labelled, *drawn]), crf([*labelled, *picked])
        rows.append([*(f1(tagger, test) for tagger in taggers), tokens])
    for name, values in zip(
        ("before", "random", "picked", "tokens"), zip(*rows, strict=True), strict=True
    ):
        show(name, values)


def teacher(train: Corpus, test: Corpus, seeds: range, folder: Path, vectors: list[str]) -> None:
    """Runs that the folder holds already are not made again."""
    labelled, rest = split(train, LABELLED, seed=0)

    def run(name: str, **options: Any) -> float:
        if not (folder / name).exists():
            ner.train(labelled, model_path=folder / name, verbose=False, **options)
        return f1(ner.load(folder / name), test)

    show("teacher", [run("teacher", preset="bert")])
    student: dict[str, Any] = {"preset": "bilstm-crf", "vectors": vectors}
    taught = student | {"teacher": folder / "teacher", "unlabelled": rest}
    for name, options in {"untaught": student, "taught": taught}.items():
        name += "-vectors" * bool(vectors)
        show(name, [run(f"{name}-{seed}", seed=seed, **options) for seed in seeds])


def f1(tagger: Tagger, test: Corpus) -> float:
    return 100 * ner.score(test, tagger.tag_corpus(test)).f1


def show(name: str, values: Sequence[float]) -> None:
    spread = f" ± {stdev(values):.1f}" if len(values) > 1 else ""
    each = ", ".join(f"{value:.1f}" for value in values)
    print(f"{name}: {fmean(values):.1f}{spread} ({each})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("study", choices=("wrong", "next", "teacher"))
    parser.add_argument("train")
    parser.add_argument("test", nargs="?")
    parser.add_argument("-m", "--folder", type=Path, default=Path("results", "few-labels"))
    parser.add_argument("--vectors", action="append", default=[])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--encoding")
    parser.add_argument("--threads", type=int)
    args = parser.parse_args()
    if args.study != "wrong" and not args.test:
        parser.error(f"{args.study} needs a test file")
    train, seeds = ner.read(args.train, encoding=args.encoding), range(args.seeds)
    with machine.limited_to(args.threads):
        if args.study == "wrong":
            wrong(train, seeds)
        elif args.study == "next":
            next_to_label(train, ner.read(args.test, encoding=args.encoding), seeds)
        else:
            test = ner.read(args.test, encoding=args.encoding)
            teacher(train, test, seeds, args.folder, args.vectors)


if __name__ == "__main__":
    main()
