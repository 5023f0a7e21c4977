from ner.corpus.schemes import BARE
from ner.corpus.sentence import Corpus, Sentence
from ner.evaluation.aligned import format_aligned, format_results


def test_a_column_is_as_wide_as_its_widest_cell():
    lines = format_aligned(["Al", "visited", "Ur"], ["PER", "O", "LOC"], ["MISC", "O", "O"])
    assert lines.split("\n") == [
        "x : Al   visited Ur",
        "y*: PER  O       LOC",
        "y': MISC O       O",
    ]


def test_gold_may_be_missing():
    assert format_aligned(["Al", "ran"], [], ["PER", "O"]) == "x : Al  ran\ny*:\ny': PER O"


def test_wide_characters_take_two_columns_and_accents_none():
    lines = format_aligned(["北京市", "cafe\u0301", "!"], [], ["LOC", "O", "O"]).split("\n")
    assert (lines[0], lines[2]) == ("x : 北京市 cafe\u0301 !", "y': LOC    O    O")


def test_results_hold_every_sentence():
    gold = Corpus([Sentence(["Al"], ["PER"]), Sentence(["ran"], ["O"])], BARE)
    results = format_results(gold, gold.with_tags([["ORG"], ["O"]], BARE))
    assert results == "x : Al\ny*: PER\ny': ORG\n\nx : ran\ny*: O\ny': O\n\n"
