import time
import unicodedata
from itertools import chain

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from ner.corpus.cutting import Cutter
from ner.corpus.reading import read
from scripts.running_text import agreement, write_back

FRAGMENTS = [*"aAn1 \n.,!-'’\"@#$&:()中。👩🇩\u0301\u200b\u200d\ud800", "n't", "Mr", "The ", "www."]
TEXTS = st.text(st.characters()) | st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)


split_sentences = Cutter().split


def tokenize(text):
    return list(chain.from_iterable(split_sentences(text)))


def cut(text):
    return [text[start:end] for start, end in tokenize(text)]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Ada's dog didn't, can't and WON'T", "Ada 's dog did n't , ca n't and WO N'T"),
        ("Ada’s sure they’ve not, don’t", "Ada ’s sure they ’ve not , do n’t"),
        (
            "O'Brien, O'Sullivan and the Smiths' 'dog'",
            "O'Brien , O'Sullivan and the Smiths ' ' dog '",
        ),
        (
            "Mr. J. K. Li of Acme Inc., at 9 a.m. today",
            "Mr. J. K. Li of Acme Inc. , at 9 a.m. today",
        ),
        ("the U.S.-led team (U.S.) of Acme Corp.", "the U.S.-led team ( U.S. ) of Acme Corp ."),
        ("$1,000.50, US$3m, 5%, +2 or .5", "$ 1,000.50 , US$ 3m , 5 % , +2 or .5"),
        ("1/2 in 3:45.01", "1/2 in 3:45.01"),
        ("1. Ann won 6-4 in 1996.", "1. Ann won 6-4 in 1996 ."),
        ("well-known AT&T--and/or...so—yes", "well-known AT&T -- and / or ... so — yes"),
        ("it ended.Then", "it ended . Then"),
        ("(see https://a.org/B_(c)?d=1#e).", "( see https://a.org/B_(c)?d=1#e ) ."),
        ("www.a.org, or a.b+c@d.org.", "www.a.org , or a.b+c@d.org ."),
        ("@ada_l: #NLP2024!!! :-) <3 &amp;", "@ada_l : #NLP2024 !!! :-) <3 &amp;"),
        ("Oslo👍🏽👩\u200d💻🇳🇴🇸🇪❤\ufe0f", "Oslo 👍🏽 👩\u200d💻 🇳🇴 🇸🇪 ❤\ufe0f"),
        ("我爱Paris。タワーは333m", "我 爱 Paris 。 タ ワ ー は 333m"),
        ("서울에서 नई दिल्ली, Москва", "서울에서 नई दिल्ली , Москва"),
        ("E\u0301. Jose\u0301's cafe\u0301s", "E\u0301. Jose\u0301 's cafe\u0301s"),
        ("\ufeff Lon\u200bdon\u200e Ber\xadlin\xa0x", "Lon\u200bdon Ber\xadlin x"),
    ],
)
def test_conventions(text, tokens):
    assert cut(text) == tokens.split(" ")


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Li met J. Doe of the U.S. Senate. ", "Was it 3.5? ", "Yes!"],
        ['"Why?" she asked. ', '"Go home." ', "(He did.) ", "Good."],
        ["She left Acme Inc. ", "The shares fell... and rose."],
        ["A headline\r\n\r\n", "A line wrapped in New\nYork."],
        ["他说：“好。”", "我们走！", "行"],
        ["See www.a.org/?B. ", "Fine."],
    ],
)
def test_sentences(sentences):
    text = "".join(sentences)
    found = [text[tokens[0][0] : tokens[-1][1]] for tokens in split_sentences(text)]
    assert found == [sentence.strip() for sentence in sentences]


@settings(max_examples=400)
@given(TEXTS)
def test_tokens_are_in_order_and_cover_all_that_is_visible(text):
    tokens = tokenize(text)
    edges = [0, *chain.from_iterable(tokens), len(text)]
    assert edges == sorted(edges)
    assert all(token.split() == [token] for token in cut(text))
    left_out = "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    assert regex.fullmatch(r"[\s\p{Cc}\p{Default_Ignorable_Code_Point}]*", left_out)
    assert all(split_sentences(text))


@given(st.text("aénñöЖйβ", min_size=2), st.sampled_from("\u200b\u200c\u200d\u2060\xad"))
def test_accents_and_zero_width_characters_never_break_a_word(letters, invisible):
    word = unicodedata.normalize("NFD", invisible.join(letters))
    assert cut(f"({word})") == ["(", word, ")"]


@pytest.mark.parametrize(
    "unit", ["n", "a-", "a.", "a+", "!", ". ", " ", "\n ", ")", "\u200b", "\u0301", "🇩", "www.,"]
)
def test_no_input_takes_quadratic_time(unit):
    started = time.process_time()
    split_sentences("A." + unit * (50_000 // len(unit)) + "x")
    assert time.process_time() - started < 1


def test_a_ten_megabyte_word_is_one_token():
    assert tokenize("n" * 10**7) == [(0, 10**7)]


def test_write_back_spaces_like_a_typist():
    tokens = ['"', "It", "is", "n't", "Ada", "'s", ",", '"', "I", "said", "(", "$", "5", ")", "."]
    text, offsets = write_back(tokens)
    assert text == "\"It isn't Ada's,\" I said ($5)."
    assert [text[start:end] for start, end in offsets] == tokens


def test_agrees_with_conll_2003(real_data):
    scores = agreement(read(real_data / "conll2003/eng.testa").sentences, Cutter())
    assert scores["token F1"] > 0.998
    assert scores["sentence F1"] > 0.985
