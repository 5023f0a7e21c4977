"""Transformers' side in tagging with a hub's model: on PyTorch, or in int8 on ONNX Runtime."""

import os
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.processes import Answer, Sentences, Side, passes

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

INPUTS = ["input_ids", "attention_mask", "token_type_ids"]
BATCH_SIZE = 8


def on_pytorch(name: str, sentences: Sentences, dtype: str) -> Side:
    import torch
    from transformers import AutoModelForTokenClassification

    torch.set_flush_denormal(True)
    model = AutoModelForTokenClassification.from_pretrained(name).eval().to(getattr(torch, dtype))

    @torch.inference_mode()
    def logits(inputs: dict) -> np.ndarray:
        return np.asarray(model(**{n: torch.from_numpy(x) for n, x in inputs.items()})[0].float())

    yield from passes(_tagger(name, logits), [sentences], "tags")


def export_int8(name: str, out: str) -> Answer:
    """PyTorch's export, then the runtime's optimizer for transformers and its quantiser."""
    import torch
    from onnx import TensorProto
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model
    from transformers import AutoModelForTokenClassification

    # The optimizer recognises only this implementation of attention, and only in a traced graph.
    model = AutoModelForTokenClassification.from_pretrained(name, attn_implementation="eager")
    ids = torch.ones(2, 8, dtype=torch.long)
    example = ids, ids.tril(4), 0 * ids
    with TemporaryDirectory() as scratch:
        path, axes = Path(scratch, "model.onnx"), {name: {0: "B", 1: "L"} for name in INPUTS}
        torch.onnx.export(
            model,
            example,
            path,
            input_names=INPUTS,
            dynamic_axes=axes,
            dynamo=False,
            opset_version=17,
        )
        sizes = model.config.num_attention_heads, model.config.hidden_size
        fused = optimize_model(str(path), "bert", *sizes)
    if not fused.is_fully_optimized():
        raise RuntimeError("the optimizer left attention or another part unfused")
    options = {"DefaultTensorType": TensorProto.FLOAT}
    # With weights of all 8 bits, sums overflow on a processor without VNNI, and F1 falls to 0.
    quantize_dynamic(fused.model, out, per_channel=True, reduce_range=True, extra_options=options)
    return {}


def on_onnx_runtime(name: str, model: str, sentences: Sentences) -> Side:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    if hasattr(os, "sched_getaffinity"):  # by itself it would count the machine's cores
        options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(model, options)
    yield from passes(_tagger(name, lambda x: session.run(None, x)[0]), [sentences], "tags")


def _tagger(name: str, logits: Callable[[dict], np.ndarray]) -> Callable[[Sentences], list]:
    """It sorts sentences by their pieces, and gives each word its first piece's best tag."""
    from transformers import AutoConfig, AutoTokenizer

    tokenizer, names = (
        AutoTokenizer.from_pretrained(name),
        AutoConfig.from_pretrained(name).id2label,
    )

    def tag(sentences: Sentences) -> list:
        encoded = tokenizer(sentences, is_split_into_words=True)
        tags: Sentences = [[]] * len(sentences)
        order = np.argsort([len(ids) for ids in encoded["input_ids"]], kind="stable")
        for chosen in np.split(order, range(BATCH_SIZE, len(order), BATCH_SIZE)):
            inputs = {name: [encoded[name][s] for s in chosen] for name in INPUTS}
            best = logits(dict(tokenizer.pad(inputs, return_tensors="np"))).argmax(2).tolist()
            for s, row in zip(chosen.tolist(), best, strict=True):
                words = zip(row, pairwise([None, *encoded.word_ids(s)]), strict=False)
                tags[s] = [names[k] for k, (before, word) in words if word not in (None, before)]
        return tags

    return tag
