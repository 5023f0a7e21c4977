"""A pretrained model's files: in a folder, or under a name on the Hugging Face hub.

The libraries are imported on first use.
"""

from ner.features.hub.files import announce, commit_of, model_file, pinned, read_json
from ner.features.hub.names import is_hub_name
from ner.features.hub.tokenizer import WordPieces, load_tokenizer
from ner.features.hub.weights import read_shapes, read_weights

__all__ = [
    "WordPieces",
    "announce",
    "commit_of",
    "is_hub_name",
    "load_tokenizer",
    "model_file",
    "pinned",
    "read_json",
    "read_shapes",
    "read_weights",
]
