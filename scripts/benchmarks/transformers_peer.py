"""Transformers' side: the same model, precision, frozen layers and number of updates."""

import random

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
    """The time for one pass over `train`, and for tagging `text`, both in length-sorted batches."""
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
