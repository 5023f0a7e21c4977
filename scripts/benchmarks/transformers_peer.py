"""The Transformers library's side of the comparisons. It reads one JSON request and answers it.

It runs in an environment of its own, since Transformers needs an older `tokenizers` than we do:

    python3 -m venv peer && peer/bin/pip install torch transformers
"""

import json
import random
import subprocess
import sys
import time
from typing import Any


def ask(python: str, job: str, **request: Any) -> Any:
    """Have the interpreter `python` run one of the functions below."""
    done = subprocess.run(
        [python, __file__, job], input=json.dumps(request), text=True, capture_output=True
    )
    if done.returncode:
        sys.exit(f"error: {python} failed: {done.stderr.strip().splitlines()[-1]}")
    return json.loads(done.stdout)


def word_states(name: str, sentences: list[list[str]]) -> list:
    """The last hidden state of each word's first piece, a sentence at a time, in float32."""
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True)
    model, states = AutoModel.from_pretrained(name).float().eval(), []
    for words in sentences:
        inputs = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        firsts = [inputs.word_ids().index(word) for word in range(len(words))]
        states += model(**inputs).last_hidden_state[0, firsts].tolist()
    return states


def seconds(name: str, train: list, labels: list, text: list, dtype: str, batch_size: int) -> list:
    """The time for one pass over `train`, and for tagging `text`, both in length-sorted batches."""
    import torch
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    torch.set_flush_denormal(True)
    tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True)
    n_tags = 1 + max(map(max, labels))
    model = AutoModelForTokenClassification.from_pretrained(
        name, num_labels=n_tags, attention_probs_dropout_prob=0.0
    ).train()
    model.get_input_embeddings().requires_grad_(False)  # this and that dropout, as in ours
    optimizer = torch.optim.AdamW(
        [p for p in model.parameters() if p.requires_grad], 5e-5, fused=True
    )

    def batches(sentences: list, size: int) -> list:
        counts = [len(ids) for ids in tokenizer(sentences, is_split_into_words=True)["input_ids"]]
        order, found = sorted(range(len(sentences)), key=counts.__getitem__), []
        for start in range(0, len(order), size):
            chosen = order[start : start + size]
            words = [sentences[s] for s in chosen]
            inputs = tokenizer(words, is_split_into_words=True, padding=True, return_tensors="pt")
            ids = [inputs.word_ids(row) for row in range(len(chosen))]
            firsts = [
                [w is not None and w != v for v, w in zip([None, *r], r, strict=False)] for r in ids
            ]
            found.append((chosen, inputs, torch.tensor(firsts)))
        return random.sample(found, len(found))

    def learn(work: list) -> None:
        for chosen, inputs, firsts in work:
            with torch.autocast("cpu", torch.bfloat16, enabled=dtype == "bfloat16"):
                logits = model(**inputs).logits[firsts]
            gold = torch.tensor([label for s in chosen for label in labels[s]])
            torch.nn.functional.cross_entropy(logits.float(), gold).backward()
            optimizer.step()
            optimizer.zero_grad()

    def tag(sentences: list) -> list:
        with torch.inference_mode():
            return [model(**x).logits[at].argmax(1).tolist() for _, x, at in batches(sentences, 64)]

    work = batches(train, batch_size)
    learn(work[:2])  # to warm up
    started = time.perf_counter()
    learn(work)
    training = time.perf_counter() - started
    model = model.eval().to(getattr(torch, dtype))
    tag(text[:64])
    started = time.perf_counter()
    tag(text)
    return [training, time.perf_counter() - started]


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](**json.load(sys.stdin))))
