"""Other columns of the corpus, such as parts of speech or chunks, as input."""

from collections.abc import Sequence

from ner.config import Config
from ner.corpus.sentence import Sentence
from ner.errors import DataError
from ner.features.feature import Sources
from ner.features.templates.feature import Attributes
from ner.features.templates.index import FeatureIndex
from ner.preprocessing.words import Text


class Columns(Attributes):
    name = "columns"

    @classmethod
    def create(cls, config: Config, train: Text, sources: Sources) -> Columns | None:
        return cls(FeatureIndex(())).indexed(config, train) if train.columns else None


def read_column(sentences: Sequence[Sentence], name: str) -> list[str]:
    """Its value at each token."""
    key, values = name.strip().casefold(), list[str]()
    for sentence in sentences:
        if sentence.tokens and key not in sentence.columns:
            raise DataError(
                f"this model also reads the column {name}, which its input lacks; "
                "give a tokenized file that has it, with -d or through ner.read and tag_corpus"
            )
        values += sentence.columns.get(key, ())
    return values
