"""Each feature's graph half: one function from its arrays to vectors, or to tag scores.

Vectors are [B, T, D], or [U, D] for a feature of a word alone. They go through the encoder, and
tag scores go around it.
"""

from functools import singledispatch
from typing import NamedTuple

from ner.errors import SettingsError
from ner.features.bert.feature import Transformer
from ner.features.characters import Characters
from ner.features.document import Document
from ner.features.feature import Feature
from ner.features.templates.crossed import CrossedTemplates
from ner.features.templates.feature import Attributes, Templates
from ner.features.vectors.frozen import FrozenVectors
from ner.features.words import Words
from ner.model import bert
from ner.model.backend import Tensor, tf
from ner.model.context import Context
from ner.model.feature_table import summed_weights
from ner.model.layers import dense, weights, zeros
from ner.model.tuned.cases import Embeddings

CHARACTER_SIZE = 32
CHARACTER_WINDOW = 3
ATTRIBUTE_SIZE = 16
DOCUMENT_DROPOUT, SENTENCES_ALONE = 0.25, 0.6
MAX_PAIR_WEIGHTS = 2**26

Arrays = dict[str, Tensor]  # the placeholders, by name


class TagScores(NamedTuple):
    logits: Tensor  # [B, T, K]


@singledispatch
def add_feature(feature: Feature, arrays: Arrays, context: Context) -> Tensor | TagScores:
    """Calls the function below that is registered for the feature's class."""
    raise NotImplementedError(f"register a function for {type(feature).__name__} with add_feature")


@add_feature.register
def embed_words(words: Words, arrays: Arrays, context: Context) -> Tensor:
    """The embeddings of each word and of its case, side by side: [U, 2] ids → [U, 2·size]."""
    ids, vocabulary, rate = arrays[words.name], words.vocabulary, context.config.word_dropout
    table = zeros("embeddings", [len(vocabulary.rows), words.size], (words.name, None))
    if (first_table := words.first_table) is not None:
        context.start_from(lambda: {"embeddings": first_table})
    if context.dropout.active(rate):
        kept = context.dropout.keep(tf.shape(ids), rate) | [False, True]  # the case always is
        ids = tf.where_v2(kept, ids, vocabulary.unknown)
    table = tf.identity(table)  # a look-up in the variable itself would make Adam copy it
    context.embeddings = Embeddings(table, ids, vocabulary.start[1])
    return tf.reshape(tf.gather(table, ids), [-1, 2 * words.size])


@add_feature.register
def character_cnn(characters: Characters, arrays: Arrays, context: Context) -> Tensor:
    """The strongest match of each filter anywhere in a word: [U, L] ids → [U, filters]."""
    filters, shape = context.config.char_filters, [len(characters.alphabet.rows), CHARACTER_SIZE]
    with tf.variable_scope("characters"):
        table = weights("table", shape, tf.random_normal_initializer(), (characters.name, None))
        kernel = weights("filters", [1, CHARACTER_WINDOW, CHARACTER_SIZE, filters])
        spelled = context.inner_dropout(tf.gather(table, arrays[characters.name][:, None]))
        matches = tf.nn.conv2d(spelled, kernel, 1, "VALID")
        strongest = tf.nn.max_pool2d(matches, [1, matches.shape[2]], 1, "VALID")
        return tf.reshape(strongest, [-1, filters])


@add_feature.register
def frozen_vectors(feature: FrozenVectors, arrays: Arrays, context: Context) -> Tensor:
    """[U, D] as they are fed. A word that is dropped looks as if no source had it."""
    vectors, rate = arrays[feature.name], context.config.word_dropout
    if not context.dropout.active(rate):
        return vectors
    return vectors * tf.cast(context.dropout.keep([tf.shape(vectors)[0], 1], rate), tf.float32)


@add_feature.register
def rest_of_document(document: Document, arrays: Arrays, context: Context) -> Tensor:
    """[B, T, D]. Some sentences are learnt without it, since many will be tagged without it."""
    said, dropout = arrays[document.name], context.dropout
    if dropout.training:
        kept = dropout.keep([tf.shape(said)[0], 1, 1], SENTENCES_ALONE)
        said = dropout(said, DOCUMENT_DROPOUT) * tf.cast(kept, tf.float32)
    return dense(said, context.config.document_size, document.name)


@add_feature.register
def first_pieces(transformer: Transformer, arrays: Arrays, context: Context) -> Tensor:
    """A pretrained transformer's vector for each token's first piece, [B, T, D]."""
    with tf.variable_scope("bert"):
        context.start_from(transformer.pretrained_weights)
        pieces = bert.encode(arrays["pieces"], arrays["positions"], transformer.bert, context)
        context.pretrained += tf.trainable_variables(f"{tf.get_variable_scope().name}/")
    return tf.gather_nd(pieces, arrays["slots"])


@add_feature.register
def feature_weights(templates: Templates, arrays: Arrays, context: Context) -> TagScores:
    """The summed tag weights of each token's hand-made features: [B, T, F] ids → [B, T, K]."""
    return TagScores(summed_weights(templates, arrays[templates.name], context))


@add_feature.register
def pair_weights(crossed: CrossedTemplates, arrays: Arrays, context: Context) -> TagScores:
    """Weights for each token's tag together with the one before, or else with the start."""
    ids, size, K = arrays[crossed.name], len(crossed.index), len(context.tagset.tags)
    if size * K * K > MAX_PAIR_WEIGHTS:
        raise SettingsError(
            f"{size:,} features for each of {K * K:,} pairs of tags are too many weights; "
            "cross tag[-1] with something that has fewer values, such as shape[0]"
        )
    pairs = context.shown["pairs"] = zeros("pairs", [size, K, K], (crossed.name, "tags", "tags"))
    firsts = context.shown["firsts"] = zeros("firsts", [size, K], (crossed.name, "tags"))
    present = context.dropout(tf.cast(ids > 0, tf.float32), context.config.input_dropout)
    into = tf.reduce_sum(tf.gather(pairs, ids) * present[..., None, None], axis=2)  # [B, T, K, K]
    context.transition_scores.append(tf.cast(tf.roll(into, -1, axis=1), tf.float64))
    first = tf.reduce_sum(tf.gather(firsts, ids[:, :1]) * present[:, :1, :, None], axis=2)
    return TagScores(tf.pad(first, [[0, 0], [0, tf.shape(ids)[1] - 1], [0, 0]]))


@add_feature.register
def embed_attributes(feature: Attributes, arrays: Arrays, context: Context) -> Tensor | TagScores:
    """An embedding for each attribute's value: [B, T, F] ids → [B, T, F·size]."""
    if context.config.templates:
        return feature_weights(feature, arrays, context)
    ids, shape = arrays[feature.name], [len(feature.index), ATTRIBUTE_SIZE]
    table = weights(feature.name, shape, tf.random_normal_initializer(), (feature.name, None))
    known = tf.cast(ids > 0, tf.float32)[..., None]  # a value that training never saw says nothing
    return tf.concat(tf.unstack(tf.gather(table, ids) * known, axis=2), axis=-1)
