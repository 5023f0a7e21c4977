"""A run's metrics: a row for each epoch that was saved. With no dev data, they have no scores."""

History = list[dict[str, float]]


def last_epoch(history: History) -> int:
    return int(history[-1]["epoch"]) if history else 0


def best_epoch(history: History) -> int:
    """The first epoch with the highest dev F1; until any is above 0, the latest."""
    best = max(history, key=lambda row: row.get("dev_f1", 0))
    return int(best["epoch"]) if best.get("dev_f1") else last_epoch(history)


def is_out_of_patience(history: History, patience: int) -> bool:
    """Whether so many dev scores have come since the best one."""
    return 0 < patience <= sum(row["epoch"] > best_epoch(history) for row in history)
