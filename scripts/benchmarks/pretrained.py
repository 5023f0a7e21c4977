"""The job that tags with a hub's BERT, exported in int8."""

import random
from collections.abc import Iterator
from pathlib import Path

import ner
from benchmarks import ours
from benchmarks import transformers_tagging_peer as peer
from benchmarks.bench import Bench, Row, tokens
from benchmarks.processes import ask, peer_python, side

MODEL, SENTENCES = "dslim/bert-base-NER", 600


def bert_int8(bench: Bench) -> Iterator[Row]:
    """Tokens in and tags out, on a sample of the test set, each sentence without context."""
    gold = ner.read(random.Random(0).sample(bench.test.sentences, SENTENCES))
    command: list = ["export", "-m", MODEL, "--int8", "-d", bench.write(gold[:20])]
    our_model = bench.kept(
        "bert-int8",
        lambda out: ask(ours.command, arguments=[*command, out]),
        *Path(ner.__file__).parent.rglob("*.py"),
    )
    their_model = bench.kept(
        "transformers-int8.onnx",
        lambda out: ask(peer.export_int8, peer_python(), name=MODEL, out=out),
    )
    dtype, job = ask(ours.native_precision)["dtype"], {"name": MODEL, "sentences": tokens(gold)}
    our, on_pytorch, on_onnx_runtime = bench.alternate(
        side(ours.tag_tokens, model=our_model, sentences=tokens(gold)),
        side(peer.on_pytorch, peer_python(), **job, dtype=dtype),
        side(peer.on_onnx_runtime, peer_python(), **job, model=their_model),
        gold=gold,
    )
    name = "`bert` tagging, `--int8`"
    yield Row(name, our, f"Transformers, {dtype}", on_pytorch)
    yield Row(f"{name} on both sides", our, "Transformers on ONNX Runtime", on_onnx_runtime)
