"""The columns of TensorBoard's HParams tab for a sweep. Each run adds its own values."""

from collections.abc import Sequence
from pathlib import Path

from ner.files import replacing
from ner.runs.figures import SCORES


def write_columns(root: Path, varied: Sequence[str], has_test: bool) -> None:
    """Without this, the tab would list every setting and every curve's last value."""
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.plugins.hparams import summary_v2
    from tensorboard.summary.writer.record_writer import RecordWriter

    splits = ("dev", "test") if has_test else ("dev",)
    figures = [f"{split}_{score}" for split in splits for score in reversed(SCORES)]
    summary = summary_v2.hparams_config_pb(
        [summary_v2.HParam(name) for name in varied or ["preset"]],
        [summary_v2.Metric(f"kept/{name}", display_name=name) for name in (*figures, "best_epoch")],
    )
    with replacing(root / "events.out.tfevents.0.columns") as scratch, scratch.open("wb") as file:
        RecordWriter(file).write(Event(summary=summary).SerializeToString())
