"""Reading a corpus for a trained model, before the slow work of loading it."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import ner
from ner.cli.flags import reading_options
from ner.corpus.reading import ReadOptions
from ner.corpus.sentence import Corpus
from ner.corpus.text import FilePath
from ner.errors import ModelError
from ner.exports.folder import is_export, read_description
from ner.runs.folder import RunFolder


def read_for_model(path: FilePath, args: argparse.Namespace, labelled: bool = True) -> Corpus:
    """As the reading flags say, and with the columns that the model takes as features."""
    columns = ReadOptions(feature_columns=_feature_columns(args.model_path))
    return ner.read(path, labelled=labelled, **reading_options(args) | columns)


def _feature_columns(model: str) -> Sequence[str]:
    try:
        if is_export(model):
            return read_description(Path(model))[0].feature_column
        return RunFolder.existing(model).record()[0].feature_column
    except ModelError:  # a hub model has none, and loading names any other fault
        return ()
