"""What a cutter learns, and that its cuts never change what is labelled."""

import hashlib
import json
import pickle
import textwrap
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner.corpus.cutting import Cutter
from ner.corpus.cutting.fitting import labelled_texts
from ner.corpus.offsets import cut_alike, cut_into_sentences
from ner.corpus.reading import read
from ner.corpus.schemes import Span
from ner.corpus.sentence import LabelledText, Origin
from scripts.running_text import agreement, write_documents
from tests.texts import labelled_text

CASES = Path(__file__).parents[1] / "cases"


def shown(cutter, text):
    """Tokens between spaces, and sentences between bars."""
    return " | ".join(" ".join(text[a:b] for a, b in tokens) for tokens in cutter.split(text))


def corpus_of(*texts):
    return cut_into_sentences(texts, "texts", Origin())


def marked(text):
    """A text in which brackets mark the spans."""
    plain, spans = "", []
    for number, part in enumerate(text.replace("]", "[").split("[")):
        spans += [Span(len(plain), len(plain + part), "X")] * (number % 2)
        plain += part
    return LabelledText(plain, spans)


def reloaded(cutter):
    again = Cutter.load(json.loads(json.dumps(cutter.save())))
    assert again == cutter == pickle.loads(pickle.dumps(cutter))
    return again


@pytest.mark.parametrize(("name", "count"), [("sentence-ends", 3), ("abbreviations", 1)])
def test_sentences_in_many_scripts(name, count):
    for line in (CASES / f"{name}.jsonl").read_text("utf-8").splitlines():
        assert len(Cutter().split(json.loads(line)["text"])) == count, line


@pytest.mark.parametrize(
    "sentences",
    [
        ["Er sagte: „Geh.“ ", "Sie ging."],
        ["« Il part. » ", "Elle reste."],
        ["He was 45. ", "Li was not; Bo was."],
        ["iPhones from No. 10 by Acme pty. ltd. sold"],
        ["彼は「行く。」と言った。", "次"],
        ["你好!", "圆周率是３．１４。", "对"],
        ["ដារាទៅ។ ", "သူလာတယ်။ ", "ሄደች:: ", "Նա է: ", "ཡིན། ", "End"],
        ["ดร. สมชาย เกิด พ.ศ. 2500"],
        ["Present:\n", "Ludwig van Beethoven\r\n", "Bank of England\n", "Oslo"],
        ["Those who were present:\n", "Mira Volden Keller\n", "Tomas Brel of Karsby\n", "Bo Li"],
        ["The Department of Health and Social Care\n", "The University of Upper Karsby and Orvane"],
        ["oslo\n", "new york\n", "bergen"],
        ["北京\n", "上海"],
        ["A Short Heading\n", "The first line of the prose runs to the margin, in New\nYork."],
        ["Mira Volden, Chief Executive, Orvane Mills\n", "Tomas Brel, Head Gardener, Karsby Park"],
        ["- a long item that was written by Mira Volden\n", "- Tomas Brel wrote the other one"],
    ],
)
def test_sentences(sentences):
    text = "".join(sentences)
    found = [text[tokens[0][0] : tokens[-1][1]] for tokens in Cutter().split(text)]
    assert found == [sentence.strip() for sentence in sentences]


@pytest.mark.parametrize("width", [30, 40, 60, 72, 100])
def test_wrapped_prose_flows(width):
    prose = 3 * "On Monday the council of Upper Karsby met Mira Volden and Tomas Brel at the mill. "
    assert shown(Cutter(), textwrap.fill(prose, width)) == shown(Cutter(), prose)


@pytest.mark.parametrize(
    ("taught", "text", "expected"),
    [
        ("de l'[Orvanie]", "d’Elmarie, Ada's", "d’ Elmarie , Ada 's"),
        ("[Ankara]'da", "İzmir'in", "İzmir 'in"),
        ("[velcotin]-induced", "anti-IL-2", "anti - IL - 2"),
        ("the 4x[400m]", "4x100m", "4x 100m"),
        ("#[Oslo] in[Oslo]", "#Bergen toBergen", "# Bergen to Bergen"),
        ("[서울]에서 [부산]에 간다", "대구에서 왔다", "대구 에서 왔다"),
        ("ب[لندن] ب[مصر]", "بتونس", "ب تونس"),
        ("[Voldens] [Paris] [Lond]on", "Paris London", "Paris London"),
        ("bei [Hertha 2. Herren]", "gegen 7. Kompanie", "gegen 7. Kompanie"),
        ("[Yahoo! Japan], [Cía. Brel]", "Yahoo! Oslo, Cía. Sol", "Yahoo ! Oslo , Cía. Sol"),
        ("[Oslo. Bo] Oslo. In Oslo. In Oslo.", "Oslo. Li", "Oslo . | Li"),
        ("[Acme Inc]. fell", "Bo Inc. Europe", "Bo Inc . Europe"),
        ("Kol. [Li], Kol. [Bo], Kol. [Al]", "Kol. Ek", "Kol. Ek"),
        ("[Mill Road\nKarsby] [Dock 1\nOslo]", "High Street\nBergen", "High Street Bergen"),
    ],
)
def test_spans_teach_cuts(taught, text, expected):
    assert shown(reloaded(Cutter().learned_from(corpus_of(marked(taught)))), text) == expected


@pytest.mark.parametrize(
    ("taught", "text", "expected"),
    [
        ("la Excma. Brel vino .", "La Excma. Sol vino. Sí", "La Excma. Sol vino . | Sí"),
        ("el Sr . Brel vino .|vino .|vino .", "El Sr. Sol vino.", "El Sr . Sol vino ."),
        ("i 2. Division .", "fra 3. Division", "fra 3. Division"),
        ("a well - known e-mail|a - b|a - b|a - b", "far-off e-mail", "far - off e-mail"),
        ("l' eau d' ici aujourd'hui", "L’Orvanie aujourd’hui", "L’ Orvanie aujourd’hui"),
        ("dit -il au porte-parole", "vient-il au porte-avions", "vient -il au porte-avions"),
        ("Ankara 'da", "İzmir'in", "İzmir 'in"),
        ("it's Ada's and/or", "Bo's don't km/h", "Bo's don't km/h"),
        ("use C++ here", "(C++)", "( C++ )"),
        ("在 2 0 0 4 年", "于1996年", "于 1 9 9 6 年"),
        ("我们 喜欢 北京|他们 去 上海", "他们喜欢上海。", "他们 喜欢 上海 。"),
    ],
)
def test_tokens_teach_cuts(taught, text, expected):
    corpus = read(5 * [sentence.split() for sentence in taught.split("|")], labelled=False)
    assert shown(Cutter(), text) != expected
    assert shown(reloaded(Cutter().learned_from(corpus)), text) == expected


def test_more_training_keeps_what_was_learnt():
    first = Cutter().learned_from(corpus_of(marked("l'[Orvanie]")))
    second = first.learned_from(read([["use", "C++"]], labelled=False))
    assert shown(second, "l'Arcanie C++") == "l' Arcanie C++"


def test_spans_never_help_to_cut_what_is_tagged():
    corpus = corpus_of(marked("[York]ers saw [Oh! Calcutta] in [Oslo]"))
    first, second = Cutter().for_tagging(corpus)
    assert (first.tokens, first.tags) == (["Yorkers", "saw", "Oh", "!"], ["?", "O", "?", "?"])
    assert second.tags == ["?", "O", "B-X"]


def test_unknown_and_denied_labels_outlast_every_cut():
    text = marked("l'[Orvanie] vote. Oui")._replace(denied=[Span(10, 14, "Y")], unknown=[(0, 15)])
    gold = corpus_of(text._replace(line=7))
    cutter = Cutter().learned_from(gold)
    for corpus in (cutter.for_learning(gold), cut_alike(gold, Cutter().for_tagging(gold))[0]):
        first, second = corpus
        assert (first.tags, second.tags) == (["?", "B-X", "?", "?"], ["O"])
        assert (first.denied, first.line) == ([Span(2, 3, "Y")], 7)


def test_sentences_that_were_held_out_stay_out():
    corpus = corpus_of(marked("Go [Ada]. Go [Bob]. Go [Eve]. Go on."))
    some = replace(corpus, sentences=[corpus.sentences[n] for n in (2, 3, 0)])
    assert [s.tokens[1] for s in Cutter().for_learning(some)] == ["Eve", "on", "Ada"]


@given(st.lists(labelled_text(), max_size=3))
def test_any_cut_keeps_the_text_and_learning_keeps_the_spans(texts):
    corpus = corpus_of(*texts)
    spans = [text.spans for text in corpus.texts if Cutter().split(text.text)]
    for cutter in (reloaded(Cutter().learned_from(corpus)), Cutter.load(None)):
        assert [text.spans for text in labelled_texts(cutter.for_learning(corpus))] == spans
        gold, guess = cut_alike(corpus, cutter.for_tagging(corpus))
        assert [s.tokens for s in gold] == [s.tokens for s in guess]


def test_runs_of_format_1_keep_their_cuts():
    text = "mira left. Am 3. Mai\nl'Orvanie۔ The U.S. team of Acme Inc. The end"
    expected = "mira left . | Am 3 . | Mai l'Orvanie ۔ The U.S. team of Acme Inc . | The end"
    assert shown(reloaded(Cutter.load(None)), text) == expected


def test_format_1_cuts_real_text_as_its_release_did(real_data):
    corpus = Cutter.load(None).for_learning(read(real_data / "formats/doccano.jsonl"))
    cuts = json.dumps([(s.tokens, s.tags, s.line, s.document) for s in corpus])
    assert hashlib.sha256(cuts.encode()).hexdigest()[:16] == "8d37b1604e093dbd"


def test_wrapping_real_news_changes_few_sentences(real_data):
    news = write_documents(read(real_data / "conll2003/eng.testa").sentences)
    prose = [part for text, _ in news for part in text.split("\n\n") if len(part) > 200]
    cutter = Cutter()
    wrapped = [textwrap.fill(part, 60, break_on_hyphens=False) for part in prose]
    before, after = (sum(len(cutter.split(text)) for text in each) for each in (prose, wrapped))
    assert before <= after < 1.01 * before


def test_words_of_real_chinese(real_data):
    corpus = read(real_data / "formats/zh_gsdsimp-ud-dev.iob2")
    assert agreement(corpus.sentences[400:], Cutter().learned_from(corpus[:400]))["token F1"] > 0.75


def test_a_model_of_words_also_learns_from_a_segmenters_mistakes():
    names = ["王小明", "李大同", "张三丰", "赵一曼", "周树人"]
    tags = ["O", "B-PER", "O"]
    corpus = read([(["我们", name, "喜欢"], tags) for name in names] + [(["王", "小"], ["O", "O"])])
    numbered = [replace(s, columns={"lemma": s.tokens}) for s in corpus]
    corpus = replace(corpus, sentences=numbered)
    cutter = Cutter().learned_from(corpus)
    more = cutter.for_learning(corpus)
    assert more.sentences[:6] == corpus.sentences and len(more) > 6
    assert cutter.for_tagging(corpus) == corpus
    for copy, spans in list(zip(more, more.spans(), strict=True))[6:]:
        (original,) = (s for s in corpus if "".join(s.tokens) == "".join(copy.tokens))
        assert copy.tokens != original.tokens and len(copy.columns["lemma"]) == len(copy.tokens)
        assert ["".join(copy.tokens[a:b]) for a, b, _ in spans] == [
            *set(names) & {*original.tokens}
        ]
