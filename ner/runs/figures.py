"""A finished run in brief: what kind of run it is, and how well it did."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ner.errors import ModelError
from ner.runs.folder import RunFolder
from ner.runs.history import best_epoch
from ner.runs.record import source_names

SCORES = ("precision", "recall", "f1")


def read_figures(folder: RunFolder) -> dict[str, float]:
    """The kept model's scores, as `dev_f1` or `test_recall`; and how training ended."""
    history = folder.history()
    best, last = best_epoch(history), history[-1]
    kept = next(row for row in history if row["epoch"] == best)
    figures = {"best_epoch": best, "last_loss": last["train_loss"]}
    figures["train_seconds"] = sum(row["train_seconds"] for row in history)
    if "dev_f1" in kept:
        figures |= {f"dev_{name}": kept[f"dev_{name}"] for name in SCORES}
        figures["last_f1"] = last["dev_f1"]
    if folder.test_scores.exists():
        try:
            scores = json.loads(folder.test_scores.read_bytes())
            figures |= {f"test_{name}": float(scores[name]) for name in SCORES}
        except ValueError, LookupError, TypeError:
            raise ModelError(f"{folder.test_scores} is damaged; copy the folder again") from None
    return figures


def read_method(folder: RunFolder) -> dict[str, Any]:
    """All that a run has in common with its other seeds and folds. `data` holds checksums."""
    config, record = folder.record()
    asked = record["study"].get("asked", {})
    method = asdict(config) | source_names(record["inputs"])
    del method["seed"], method["epoch_curves"]
    method["pretrained"] = Path(config.pretrained).name
    method |= {"share": asked.get("share", 1.0), "folds": asked.get("folds", 0)}
    return method | {"data": asked.get("data", record["checksums"])}


def as_text(value: Any) -> str:
    """A setting's value, as tables and folder names show it. None is one without effect."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return " ".join(map(as_text, value)) or "none"
    if isinstance(value, float):
        return f"{value:.12g}"
    return "" if value is None else str(value) or "none"
