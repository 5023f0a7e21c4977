from types import SimpleNamespace
from xml.etree import ElementTree

from ner.corpus.schemes import BIO, TOKEN
from ner.corpus.sentence import Corpus, Sentence
from ner.evaluation.notebook import entities_html, scores_html
from ner.evaluation.scores import score


def entity(start, end, label, confidence=0.5):
    return SimpleNamespace(start=start, end=end, label=label, confidence=confidence)


def text_of(element):
    return "".join(element.itertext())


def table_of(gold, guess, scheme):
    corpus = Corpus([Sentence(gold, gold)], scheme)
    root = ElementTree.fromstring(scores_html(score(corpus, corpus.with_tags([guess], scheme))))
    return root.findtext("p"), [" ".join(row.itertext()) for row in root.iter("tr")]


def test_entities_are_marked_in_place_and_markup_stays_text():
    text = "<i>😀 AT&T\nin <Rome> & co"
    root = ElementTree.fromstring(
        entities_html(text, [entity(13, 19, "<u>", 0.987), entity(5, 9, "ORG")])
    )
    assert [text_of(span) for span in root] == ["AT&T ORG 50%", "<Rome> <u> 99%"]
    assert text_of(root) == "<i>😀 AT&T ORG 50%\nin <Rome> <u> 99% & co"


def test_text_without_entities_is_shown_as_it_is():
    assert text_of(ElementTree.fromstring(entities_html("1 < 2", []))) == "1 < 2"


def test_each_type_keeps_one_colour():
    entities = [entity(0, 1, "PER"), entity(1, 2, "LOC"), entity(2, 3, "PER")]
    first, second, third = ElementTree.fromstring(entities_html("abc", entities))
    assert first.get("style") == third.get("style") != second.get("style")


def test_entity_scores():
    caption, rows = table_of(["B-PER", "B-<i>", "O"], ["B-PER", "B-PER", "O"], BIO)
    assert caption == "Entity scores (conlleval rules). Token accuracy: 66.67% of 3 tokens"
    assert rows == [
        "type precision recall F1 gold found correct",
        "PER 50.00 100.00 66.67 1 2 1",
        "<i> 0.00 0.00 0.00 1 0 0",
        "overall 50.00 50.00 50.00 2 2 1",
    ]


def test_parts_of_speech_have_only_an_accuracy_overall():
    caption, rows = table_of(["N", "V"], ["N", "N"], TOKEN)
    assert caption == "Token accuracy: 50.00% of 2 tokens"
    assert [row.split()[0] for row in rows] == ["tag", "N", "V"]
