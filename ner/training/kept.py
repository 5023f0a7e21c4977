"""The kept model in TensorBoard: its settings and scores for HParams, its words for Projector."""

import hashlib
import io
import json
from collections.abc import Mapping

import numpy as np
from tensorboard.plugins.hparams.summary_v2 import hparams_pb

from ner.features.featurizer import Featurizer
from ner.features.words import Words
from ner.files import write_text
from ner.runs.figures import as_text, read_figures, read_method
from ner.runs.folder import RunFolder
from ner.training.summaries import Summaries, scalars

PROJECTED_WORDS = 5000  # the most frequent; the Projector's t-SNE and UMAP draw no more at once
_PROJECTOR = 'embeddings { tensor_name: "words" tensor_path: "%s" metadata_path: "%s" }\n'


def show_kept_model(
    summaries: Summaries,
    folder: RunFolder,
    featurizer: Featurizer,
    weights: Mapping[str, np.ndarray],
) -> None:
    method, figures = read_method(folder), read_figures(folder)
    varied = folder.record()[1]["study"].get("varied", {})
    # HParams shows the runs of one trial as one row, with their mean scores.
    trial = hashlib.sha256(json.dumps(method | varied, sort_keys=True).encode()).hexdigest()[:8]
    idle = {name for name, value in varied.items() if value is None}
    settings = {
        name: value if type(value) in (int, float) else as_text(value)
        for name, value in (varied | method).items()
        if value is not None and name not in {*idle, "data"}
    }
    scores = {f"kept/{n}": figures[n] for n in figures if n.startswith(("dev", "test", "best"))}
    summaries.add_last(hparams_pb(settings, trial, start_time_secs=0), scalars(scores))

    if (feature := featurizer.feature(Words)) and feature.vocabulary.words:
        words = feature.vocabulary.words[:PROJECTED_WORDS]
        table = io.StringIO()
        np.savetxt(table, weights["model/features/embeddings"][1 : 1 + len(words)], "%.4g", "\t")
        lines = (word if word.isprintable() and word.strip() else repr(word) for word in words)
        write_text(folder.word_vectors, table.getvalue())
        write_text(folder.word_names, "".join(f"{line}\n" for line in lines))
        write_text(
            folder.projector, _PROJECTOR % (folder.word_vectors.name, folder.word_names.name)
        )
