"""Which hub model suits a corpus. How finely each tokenizer cuts its words is a cheap sign."""

from itertools import chain
from typing import NamedTuple

from ner.corpus.sentence import Corpus
from ner.features.hub import WordPieces, load_tokenizer

AUTO = "auto"
SAMPLE_WORDS = 20_000


class Models(NamedTuple):
    reason: str
    pretrained: str
    vectors: str


_MBERT, _XLMR = "google-bert/bert-base-multilingual-cased", "FacebookAI/xlm-roberta-base"
ENGLISH = Models("is English", "FacebookAI/roberta-base", "google-bert/bert-base-uncased")
MULTILINGUAL = Models("is not English", _MBERT, _MBERT)
RARE_SCRIPT = Models("is in a script that multilingual BERT lacks", _XLMR, _XLMR)

MOST_PIECES_OF_ENGLISH = 1.05  # RoBERTa's for each of multilingual BERT's; Spanish has 1.5
MOST_UNKNOWN = 0.05  # share of words


def suited_to(corpus: Corpus) -> Models:
    """Multilingual BERT learns from little data better than XLM-RoBERTa, where it can read."""
    words = [w for sentence in corpus for w in sentence.tokens if any(map(str.isalpha, w))]
    words = [w for w in words if w == w.lower() or w.isupper()] or words  # names say little
    words = words[:: len(words) // SAMPLE_WORDS + 1]
    english, other = (
        WordPieces(load_tokenizer(models.pretrained).to_str()) for models in (ENGLISH, MULTILINGUAL)
    )
    pieces = [*chain(*other.recased(words))]
    if sum(map(len, english.recased(words))) <= MOST_PIECES_OF_ENGLISH * len(pieces):
        return ENGLISH
    unknown = pieces.count(other.tokenizer.token_to_id("[UNK]") or 0)
    return RARE_SCRIPT if unknown > MOST_UNKNOWN * len(words) else MULTILINGUAL
