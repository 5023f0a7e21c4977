"""The post's worked examples, and the rest of the way from sentences to arrays."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ner
from ner.config import Config
from ner.corpus.schemes import BIO, BIOES, Span
from ner.features.characters import Alphabet
from ner.features.feature import Sources
from ner.features.featurizer import Featurizer, load_and_preprocess_data
from ner.features.storage import read_saved, write_saved
from ner.features.templates.attributes import ATTRIBUTES
from ner.features.templates.index import FeatureIndex
from ner.features.vectors.frozen import FrozenVectors
from ner.features.words import Words
from ner.preprocessing.batching import MAX_PADDED_TOKENS, Examples, minibatches
from ner.preprocessing.tagset import TagSet
from ner.preprocessing.vocabulary import Vocabulary
from ner.preprocessing.windows import featurize_windows
from ner.preprocessing.words import Text, casing, normalize, plain

# Two sentences with the post's cases, labels and lengths.
POST = ner.read(
    [
        (
            ["UN", "backs", "Kenyan", "plan", "to", "export", "Indian", "tea", "."],
            ["ORG", "O", "MISC", "O", "O", "O", "MISC", "O", "O"],
        ),
        (["Grace", "Hopper"], ["PER", "PER"]),
    ]
)
# The post's ids for its own two sentences, in its larger vocabulary.
WORDS = [89, 1070, 115, 288, 7, 1071, 78, 392, 1, 1072, 175]
CASES = [2647, 2646, 2648, 2646, 2646, 2646, 2648, 2646, 2649, 2648, 2648]
IDS, LENGTHS = np.array([WORDS, CASES]).T, np.array([9, 2])


def text_of(sentences):
    return Text.of([*map(ner.Sentence, sentences)])


def test_the_posts_table_has_19_rows_and_no_shared_id():
    featurizer = load_and_preprocess_data(Config(window_size=0), POST)
    examples = featurizer.labelled(POST)
    ids = examples.per_word["ids"][examples.per_token["words"][:, 0]]
    assert featurizer.feature(Words).first_table.shape == (19, 50)
    assert not featurizer.feature(Words).first_table[0].any()
    assert featurizer.feature(Words).first_table[1:].std() == pytest.approx(1, abs=0.1)
    assert ids[:, 0].tolist() == [*range(1, 12)]
    posts_cases = [12, 11, 13, 11, 11, 11, 13, 11, 14, 13, 13]
    assert ids[:, 1].tolist() == [case + 1 for case in posts_cases]
    five = featurizer.tagset.extended(ner.read([(["in", "Oslo"], ["O", "LOC"])]))
    assert five.tags == ["PER", "ORG", "LOC", "MISC", "O"]
    assert five.vectorize(POST).tolist() == [1, 4, 3, 4, 4, 4, 3, 4, 4, 0, 0]
    assert (
        featurizer.feature(Words).vocabulary.start,
        featurizer.feature(Words).vocabulary.end,
    ) == ((16, 12), (17, 12))


def test_the_posts_windows_padding_and_mask():
    windows = featurize_windows(IDS, LENGTHS, [2650, 2646], [2651, 2646])
    labels = np.array([1, 4, 3, 4, 4, 4, 3, 4, 4, 0, 0])
    examples = Examples(LENGTHS, {"ids": windows, "labels": labels}, padding_label=4)
    batch = examples.batch(np.arange(2), max_length=10)
    assert batch["ids"][0].tolist() == [
        [2650, 2646, 89, 2647, 1070, 2646],
        [89, 2647, 1070, 2646, 115, 2648],
        [1070, 2646, 115, 2648, 288, 2646],
        [115, 2648, 288, 2646, 7, 2646],
        [288, 2646, 7, 2646, 1071, 2646],
        [7, 2646, 1071, 2646, 78, 2648],
        [1071, 2646, 78, 2648, 392, 2646],
        [78, 2648, 392, 2646, 1, 2649],
        [392, 2646, 1, 2649, 2651, 2646],
        [0, 0, 0, 0, 0, 0],
    ]
    assert batch["ids"][1].tolist() == [
        [2650, 2646, 1072, 2648, 175, 2648],
        [1072, 2648, 175, 2648, 2651, 2646],
        *[[0] * 6] * 8,
    ]
    assert batch["labels"].tolist() == [[1, 4, 3, 4, 4, 4, 3, 4, 4, 4], [0, 0, *[4] * 8]]
    assert batch["mask"].tolist() == [[True] * 9 + [False], [True] * 2 + [False] * 8]


def test_a_batch_leads_from_each_token_to_the_ids_of_its_window():
    featurizer = load_and_preprocess_data(Config(), POST)
    batch = featurizer.labelled(POST).batch(np.array([1]), max_length=3)
    assert batch["ids"][batch["words"]].reshape(3, 6).tolist() == [
        [16, 12, 10, 14, 11, 14],
        [10, 14, 11, 14, 17, 12],
        [0, 0, 0, 0, 0, 0],
    ]


def test_word_attributes():
    words = ["tea", "U.S.", "I", "McCoy", "iPad", "1996", "3.5", ","]
    assert [casing(word) for word in words] == ["aa", "AA", "AA", "Aa", "aA", "aA", "aA", "aA"]
    assert normalize("1996") == normalize("7") != normalize("3.5")
    assert plain("B-52s", zero_digits=True) == "B-00s"
    found = {name: attribute(form("McCoy-42")) for name, (form, attribute) in ATTRIBUTES.items()}
    expected = {"pattern": "XxXxx-00", "shape": "XxXx-0", "digit": "yes", "period": "no"}
    assert found.items() >= (expected | {"prefix3": "mcc", "suffix4": "y-42"}).items()
    assert plain("O’Re\u0301il\u200bly") == "O'Réilly"


def test_the_vocabulary_keeps_frequent_words_and_breaks_ties_by_first_appearance():
    vocabulary = Vocabulary().extended(text_of([["b", "c", "A", "d", "a", "<UNK>"]]), 3)
    assert vocabulary.words == ["a", "b", "c"]
    assert vocabulary.vectorize(["C", "d", "<START>"])[:, 0].tolist() == [3, 10, 10]


def test_unseen_characters_share_an_id_and_long_words_keep_their_ends():
    alphabet = Alphabet("ab")
    unseen, long = alphabet.vectorize(["雨x", "a" * 4000 + "b"])
    assert unseen.tolist() == [2, 1, 1, 2, *[0] * 12]
    assert long.tolist() == [2, *[3] * 13, 4, 2]


sentence_lists = st.lists(st.lists(st.sampled_from(["a", "Bb", "bb", "7"]), max_size=5), max_size=5)


@given(sentence_lists.filter(any), sentence_lists)
def test_sparse_features_equal_a_plain_restatement(train, other):
    def features(sentences):
        for words in sentences:
            lower = ["<START>", "<START>", *map(normalize, words), "<END>"]
            for t, word in enumerate(words):
                yield f"lower[-2] = {lower[t]}", f"word[0]+lower[1] = {word} {lower[t + 3]}"

    index = FeatureIndex(["lower[-2]", "word[0]+lower[1]"]).extended(text_of(train))
    seen = {feature for pair in features(train) for feature in pair}
    assert {index.name(feature) for feature in range(1, len(index))} == seen
    found = [[i and index.name(i) for i in ids] for ids in index.vectorize(text_of(other))]
    assert found == [[f if f in seen else 0 for f in pair] for pair in features(other)]


@given(
    st.lists(st.integers(0, 40) | st.just(5000), max_size=60).map(np.array),
    st.integers(1, 50),
    st.sampled_from(["sentences", "tokens"]),
    st.booleans(),
)
def test_minibatches_hold_every_sentence_once_in_bounded_room(lengths, size, unit, sort):
    batches = minibatches(lengths, size, unit=unit, sort=sort, random=np.random.default_rng(0))
    assert sorted(index for batch in batches for index in batch) == [*range(len(lengths))]
    for batch in batches:
        assert len(batch) <= size
        if len(batch) > 1:
            assert len(batch) * lengths[batch].max() <= MAX_PADDED_TOKENS
            assert unit == "sentences" or lengths[batch].sum() <= size


@pytest.fixture
def vector_file(tmp_path):
    path = tmp_path / "vectors.txt"
    path.write_text("the 9 9\nTea 1 2\n<s> 3 4\n12 5 6\nun 7 8\nlima 2 0\noslo 0 2\n")
    return path


def test_pretrained_rows_start_the_embeddings(vector_file):
    train = ner.read([(["tea", "2027", "Zzyzx"], ["O", "O", "LOC"])])
    featurizer = load_and_preprocess_data(Config(), train, Sources([vector_file] * 2))
    table = featurizer.feature(Words).first_table
    assert table[:3].tolist() == [[0, 0, 0, 0], [1, 2, 1, 2], [5, 6, 5, 6]]
    assert table[featurizer.feature(Words).vocabulary.start[0]].tolist() == [3, 4, 3, 4]
    assert table[3].all() and not featurizer.feature(FrozenVectors)


def test_a_word_that_training_lacks_keeps_its_vector_when_stored(vector_file):
    config = Config.create("bilstm-crf", extra_vectors=4)
    featurizer = load_and_preprocess_data(config, POST, Sources([vector_file]))
    write_saved(path := vector_file.with_name("saved.npz"), featurizer.save())
    stored = Featurizer.load(config, read_saved(path))
    vectors = stored.featurize([ner.Sentence(["tea", "Lima", "Oslo"])]).per_word["vectors"][-3:]
    expected = np.array([[1, 2], [2, 0], [0, 0]])  # "oslo" is the fifth of the others
    assert vectors / vectors[0, 0] == pytest.approx(expected, rel=0.1)


def test_spellings_that_share_a_vector_share_a_row(tmp_path):
    path = tmp_path / "cased.txt"
    path.write_text("TEA 1 1\ntea 1 1\nBush 1 0\nbush 0 1\nLima 2 0\nlima 2 0\nOslo 0 2\n")
    config = Config.create("bilstm-crf", extra_vectors=3)
    (vectors,) = (
        load_and_preprocess_data(config, POST, Sources([path])).feature(FrozenVectors).sources
    )
    assert vectors.words == ("tea", "Bush", "bush", "lima")
    found = vectors.embed(["TEA", "Bush", "bush", "Lima", "Oslo"])
    assert (found / found[0, 0]).tolist() == [[1, 1], [1, 0], [0, 1], [2, 0], [0, 0]]


def test_what_is_unknown_allows_every_tag_but_a_denied_one():
    tags, denied = ["B-PER", "?", "?", "O"], [Span(1, 2, "PER"), Span(1, 3, "PER")]
    corpus = ner.Corpus([ner.Sentence(list("abcd"), tags, denied=denied)], BIO)
    for inner, second in (BIOES, "B-PER I-PER E-PER O"), (BIO, "B-PER I-PER O"):
        tagset = TagSet(["PER"], BIO, inner)
        allowed = tagset.allowed(corpus, tagset.vectorize(corpus))
        found = [" ".join(np.array(tagset.tags)[row]) for row in allowed]
        assert found == [inner.single + "PER", second, " ".join(tagset.tags), "O"]


def test_an_entity_that_training_cuts_in_two_becomes_unknown():
    tagset = TagSet(["PER"], BIO, BIO)
    labels = np.array([0, 1, 1, 0, 2, 0, 1])
    assert tagset.forget_across(labels, np.array([2, 5])).tolist() == [-1, -1, -1, 0, 2, 0, 1]
