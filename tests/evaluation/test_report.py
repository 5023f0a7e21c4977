import html
import json
import os
import re
import shutil
import subprocess
from collections import Counter
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote

import pytest

from ner.corpus.schemes import BIO, TOKEN
from ner.corpus.sentence import Corpus, Sentence
from ner.evaluation.report import entity_texts, render_report
from ner.evaluation.scores import score

MARKUP = "</script><script>document.title='ran'</script><!--"
ROWS = [  # tokens, gold, guess
    ("Ada Byron wrote", "B-PER I-PER O", "B-PER I-PER O"),
    ("Ada Byron left", "B-PER I-PER O", "B-PER O O"),
    ("Kim saw Avon", "B-PER O B-LOC", "B-PER O B-<i>"),
    (f"<script> {MARKUP}", "O B-LOC", "O O"),
    *[("Hello there", "O O", "B-PER O")] * 60,
    ("Ajax beat Leeds United", "B-ORG O B-ORG I-ORG", "B-ORG O B-LOC O"),
    ("Ajax left Rome", "B-ORG O B-LOC", "O O B-ORG"),
]
WORLD_ROWS = [
    ("Russia told us , U.S. said", "B-LOC O O O B-LOC O", "O O O O O O"),
    ("Zu\u0308rich ( CH ) Zürichsee", "B-LOC O O O O", "O O O O O"),
    ("我 在 北 京 用 iPhone", "O O B-LOC I-LOC O O", "O O O O O O"),
    ("北京市 很 大", "B-LOC O O", "O O O"),
    ("भारत भारती", "B-LOC O", "O O"),
    ("BBC محمد علي القاهرة", "B-ORG B-PER I-PER B-LOC", "O O O O"),
    ("Kim Lee met Al", "B-PER ? O ?", "B-PER I-PER O B-PER"),
]
SEARCHES = {  # what is typed: how many sentences it finds, and what is marked in them
    "US": [1, ["us"]],
    "Russ": [0, []],
    "u.s.": [1, ["U.S."]],
    "told  us,": [1, ["told", "us", ","]],
    "toldus": [0, []],
    "zürich": [1, ["Zürich"]],
    "(ch": [1, ["(", "CH"]],
    ".*": [0, []],
    "北京": [2, ["北", "京", "北京"]],
    "用iphone": [1, ["用", "iPhone"]],
    "भारत": [1, ["भारत"]],
    "علي": [1, ["علي"]],
    " ": [len(WORLD_ROWS), []],
}


def corpora(rows):
    gold = Corpus(
        [Sentence(tokens.split(), tags.split()) for tokens, tags, _ in rows], BIO, "me/a.tsv"
    )
    return gold, gold.with_tags([tags.split() for _, _, tags in rows], BIO)


GOLD, GUESS = corpora(ROWS)
RUN = {"run": "results/" + "long" * 30, "best_epoch": 2, "test": score(*corpora(ROWS[:2]))}
HISTORY = [
    {"epoch": 1, "train_loss": 0.9, "dev_loss": 0.8, "dev_f1": 0.2, "dev_recall": 0.1},
    {"epoch": 2, "train_loss": 0.4, "dev_loss": float("nan"), "dev_f1": 0.6, "dev_recall": 0.5},
]


def text_of(page):
    """What a reader sees before any script runs."""
    body = page.split("<body>")[1].split("<script")[0]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """What `report_visitor.html` saw on two reports, in one start of the browser."""
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        pytest.skip("install Chromium to test the report in a browser")
    folder = tmp_path_factory.mktemp("report")
    without_dev = [{"epoch": 1, "train_loss": 0.9}]
    pages = {
        "english": render_report(
            MARKUP, GOLD, GUESS, history=HISTORY, known_entities={"Kim"}, **RUN
        ),
        "world": render_report(
            "t", *corpora(WORLD_ROWS), history=without_dev, known_entities=set()
        ),
    }
    for name, page in pages.items():
        (folder / f"{name}.html").write_text(page, encoding="utf-8")
    visitor = Path(shutil.copy(Path(__file__).with_name("report_visitor.html"), folder))
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update", "--dump-dom"]
    flags += ["--allow-file-access-from-files", "--virtual-time-budget=60000"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chromium will not start as root without it
    address = f"{visitor.as_uri()}#{quote(json.dumps(list(SEARCHES)))}"
    command = [browser, *flags, f"--user-data-dir={folder}/user", address]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    seen = json.loads(html.unescape(re.search('data-seen="([^"]*)"', dom)[1]))
    assert "error" not in seen, seen["error"]
    return seen


def test_markup_in_the_data_stays_text(seen):
    assert (seen["title"], seen["injected"]) == (MARKUP, 0)
    assert seen["sentence"] == f"<script> {MARKUP}"


def test_filters_choose_sentences(seen):
    assert seen["goldLocation"] == [
        "Sentence 3: wrong type",
        "Sentence 4: missed",
        "Sentence 66: missed, wrong type",
    ]
    assert seen["guessedLocation"] == ["Sentence 65: wrong boundary"]
    assert seen["nothing"] == []
    assert seen["boundary"] == ["Sentence 2: wrong boundary"]
    assert seen["wrong"] == ["Ada ByronPER", "AdaPER"]
    assert seen["missed"] == ["Sentence 4: missed", "Sentence 66: missed, wrong type"]


def test_a_click_on_the_matrix_shows_which_org_were_taken_for_loc(seen):
    assert seen["clicked"] == [["ORG", "LOC", "", ""], ["Sentence 65: wrong boundary"]]
    assert seen["chosen"] == ["Leeds UnitedORG", "LeedsLOC"]
    assert seen["pressed"] == ["1"]
    assert 0 < seen["listTop"] < 700  # on the screen


def test_each_mistake_in_the_matrix_leads_to_all_its_sentences(seen):
    sentences = Counter()
    for _, *sides in ROWS:
        gold, guess = ([tag.split("-")[-1] for tag in side.split()] for side in sides)
        sentences.update({f"{a} {b}" for a, b in zip(gold, guess, strict=True) if a != b})
    assert {cell: int(count) for cell, count in seen["cells"].items()} == sentences


def test_back_undoes_a_choice(seen):
    assert seen["undone"] == [["", "", "missed", ""], seen["missed"]]


def test_filters_survive_a_visit_to_another_page(seen):
    assert seen["returned"] == [["LOC", "<i>", "", "saw avon"], ["Sentence 3: wrong type"]]


def test_search_finds_and_marks_whole_words(seen):
    assert seen["hits"] == SEARCHES


def test_right_to_left_labels_follow_their_own_words(seen):
    boxes = [box for words_and_label in seen["arabic"] for box in words_and_label]
    assert len(boxes) == 6
    for first, second in pairwise(boxes):
        assert second["right"] <= first["left"] + 0.5 or second["top"] >= first["bottom"]


def test_unlabelled_tokens_are_shown_as_such(seen):
    assert seen["unlabelled"] == ["Lee", "Al"]
    assert seen["guessedOnOutside"] == []
    page = render_report("t", *corpora(WORLD_ROWS[-1:]), history=[], known_entities=set())
    assert "2 tokens, 1 entities" in text_of(page)
    assert "Unlabelled tokens (2) are not scored" in text_of(page)


def test_nothing_is_wider_than_a_phone(seen):
    assert seen["overflow"] == [0] * 5  # the page, three tables of scores and the matrix


def test_sentences_come_a_page_at_a_time(seen):
    assert (seen["count"], seen["first"], seen["more"]) == ("65 of 65 sentences", 50, [65, True])


def test_curves_follow_the_history(seen):
    heights = [[point["y"] for point in curve] for curve in seen["curves"]]  # from the top
    dev_loss, train_loss, recall, f1 = heights
    assert len(dev_loss) == 1
    assert train_loss[0] < dev_loss[0] < train_loss[1]
    assert f1[1] < recall[1] < f1[0] < recall[0]
    assert seen["best"] == [seen["curves"][-1][1]["x"]] * 2
    assert seen["curvesWithoutDev"] == ["loss"]


def test_the_page_names_its_run_and_has_the_test_scores():
    text = text_of(render_report("t", GOLD, GUESS, history=HISTORY, known_entities=set(), **RUN))
    assert f"Run {RUN['run']} Scored on a.tsv Best epoch 2" in text
    assert "50.00 test F1" in text
    assert "overall 50.00 50.00 50.00 2 2 1" in text.split("Test scores")[1]
    bare = text_of(render_report("t", GOLD, GUESS, history=[], known_entities=set()))
    assert not re.search("Run|Best epoch|[Tt]est|nlabelled", bare)


def test_seen_and_unseen_entities_are_scored_apart():
    known = entity_texts(Corpus(GOLD.sentences[:1], BIO))
    assert known == {"Ada Byron"}
    text = text_of(render_report("t", GOLD, GUESS, history=[], known_entities=known))
    assert "seen 100.00 50.00 66.67 2 1 1 unseen 3.03 28.57 5.48 7 66 2" in text


def test_the_page_needs_nothing_else():
    page = render_report("t", GOLD, GOLD, history=[], known_entities=set())
    assert not re.search(r"(src|href)=|@import|url\(", page)
    assert "100.00 entity F1" in text_of(page)


def test_many_parts_of_speech():
    tags = [f"T{i}" for i in range(69)] + ["?"]
    gold = Corpus([Sentence(tags, tags)], TOKEN)
    text = text_of(render_report("t", gold, gold, history=HISTORY[:1], known_entities={"T0"}))
    assert "100.00 token accuracy" in text
    assert "60 commonest of 70 labels" in text
    assert "entit" not in text
    assert "Unlabelled" not in text
