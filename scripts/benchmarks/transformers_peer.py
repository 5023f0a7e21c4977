"""Transformers' side: the same model in the same precision."""

import random
from itertools import pairwise
from typing import Any

from benchmarks.processes import Answer, Sentences, timed


def word_states(name: str, sentences: Sentences) -> Answer:
    """The last hidden state of each word's first piece, a sentence at a time, in float32."""
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True)
    model, states = AutoModel.from_pretrained(name).float().eval(), []
    for words in sentences:
        inputs = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        firsts = [inputs.word_ids().index(word) for word in range(len(words))]
        states += model(**inputs).last_hidden_state[0, firsts].tolist()
    return {"states": states}


def fine_tune(
    name: str, train: list, text: Sentences, dtype: str, updates: int, frozen_share: float
) -> Answer:
    """The time for one pass over `train`, and for tagging `text`, both in length-sorted batches.

    It has our frozen layers and number of updates.
    """
    import torch
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    torch.set_flush_denormal(True)
    tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True)
    names = sorted({tag for _, tags in train for tag in tags})
    model = AutoModelForTokenClassification.from_pretrained(
        name, num_labels=len(names), attention_probs_dropout_prob=0.0
    ).train()
    layers = model.base_model.encoder.layer
    for part in (model.base_model.embeddings, layers[: int(len(layers) * frozen_share)]):
        part.requires_grad_(False)
    optimizer = torch.optim.AdamW(
        [p for p in model.parameters() if p.requires_grad], 5e-5, fused=True
    )

    def batches(sentences: list, size: int) -> list:
        counts = [len(ids) for ids in tokenizer(sentences, is_split_into_words=True)["input_ids"]]
        order, found = sorted(range(len(sentences)), key=counts.__getitem__), []
        for start in range(0, len(order), size):
            chosen = order[start : start + size]
            found.append((chosen, *_encoded(tokenizer, [sentences[s] for s in chosen])))
        return random.sample(found, len(found))

    def learn(work: list) -> None:
        for chosen, inputs, firsts in work:
            with torch.autocast("cpu", torch.bfloat16, enabled=dtype == "bfloat16"):
                logits = model(**inputs).logits[firsts]
            gold = torch.tensor([names.index(tag) for s in chosen for tag in train[s][1]])
            torch.nn.functional.cross_entropy(logits.float(), gold).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()

    def tag(sentences: list) -> list:
        with torch.inference_mode():
            return [model(**x).logits[at].argmax(1).tolist() for _, x, at in batches(sentences, 64)]

    work = batches([words for words, _ in train], -(-len(train) // updates))
    learn(work[:1])  # to warm up
    training, _ = timed(learn, [work])
    model = model.eval().to(getattr(torch, dtype))
    tag(text[:16])
    return {"training": training, "tagging": timed(tag, [text])[0]}


def small_corpus(name: str, train: list, text: Sentences, dtype: str) -> Answer:
    """Its usual recipe for little data: all layers, 20 epochs, batches of 8, AdamW at 5e-5."""
    import torch
    from transformers import AutoModelForTokenClassification, AutoTokenizer
    from transformers import get_linear_schedule_with_warmup as linear_schedule

    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True)
    names = sorted({tag for _, tags in train for tag in tags})
    model = AutoModelForTokenClassification.from_pretrained(name, num_labels=len(names)).train()
    optimizer = torch.optim.AdamW(model.parameters(), 5e-5, fused=True)
    updates = 20 * -(-len(train) // 8)
    schedule, dice = linear_schedule(optimizer, updates // 10, updates), random.Random(0)

    for _ in range(20):
        shuffled = dice.sample(train, len(train))
        for start in range(0, len(train), 8):
            words, tags = zip(*shuffled[start : start + 8], strict=True)
            inputs, firsts = _encoded(tokenizer, list(words))
            with torch.autocast("cpu", torch.bfloat16, enabled=dtype == "bfloat16"):
                logits = model(**inputs).logits[firsts]
            gold = torch.tensor([names.index(tag) for each in tags for tag in each])
            torch.nn.functional.cross_entropy(logits.float(), gold).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()

    model = model.eval().to(getattr(torch, dtype))
    found: dict[int, list[int]] = {}
    order = sorted(range(len(text)), key=lambda s: len(text[s]))
    for chosen in (order[start : start + 32] for start in range(0, len(order), 32)):
        inputs, firsts = _encoded(tokenizer, [text[s] for s in chosen])
        with torch.inference_mode():
            best = model(**inputs).logits.argmax(2)
        found |= {s: best[row][firsts[row]].tolist() for row, s in enumerate(chosen)}
    return {"tags": [[names[k] for k in found[s]] for s in range(len(text))]}


def _encoded(tokenizer: Any, words: Sentences) -> tuple[Any, Any]:
    """A padded batch, and a mask of each word's first piece."""
    import torch

    inputs = tokenizer(words, is_split_into_words=True, padding=True, return_tensors="pt")
    ids = [inputs.word_ids(row) for row in range(len(words))]
    firsts = [[w is not None and w != v for v, w in pairwise([None, *row])] for row in ids]
    return inputs, torch.tensor(firsts)
