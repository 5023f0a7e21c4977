import html
import json
import os
import re
import shutil
import subprocess

import pytest

from ner.corpus.schemes import BIO, TOKEN
from ner.corpus.sentence import Corpus, Sentence
from ner.evaluation.report import entity_texts, render_report

MARKUP = "</script><script>document.title='ran'</script><!--"
ROWS = [  # tokens, gold, guess
    ("Ada Byron wrote", "B-PER I-PER O", "B-PER I-PER O"),
    ("Ada Byron left", "B-PER I-PER O", "B-PER O O"),
    ("Kim saw Avon", "B-PER O B-LOC", "B-PER O B-<i>"),
    (f"<script> {MARKUP}", "O B-LOC", "O O"),
    *[("Hello there", "O O", "B-PER O")] * 60,
]
GOLD = Corpus([Sentence(tokens.split(), tags.split()) for tokens, tags, _ in ROWS], BIO)
GUESS = GOLD.with_tags([tags.split() for _, _, tags in ROWS], BIO)
HISTORY = [
    {"epoch": 1, "train_loss": 0.9, "dev_loss": 0.8, "dev_f1": 0.2, "dev_recall": 0.1},
    {"epoch": 2, "train_loss": 0.4, "dev_loss": float("nan"), "dev_f1": 0.6, "dev_recall": 0.5},
]

# Works the page's controls, and leaves what it saw in an attribute.
VISITOR = """<script>
const all = query => [...document.querySelectorAll(query)];
const texts = query => all(query).map(element => element.textContent.trim());
function choose(type, kind, text = "") {
  for (const [id, name] of Object.entries({type, kind}))
    all(`#${id} option`).find(option => option.text.startsWith(name)).selected = true;
  all("#text")[0].value = text;
  all("#kind")[0].dispatchEvent(new Event("input", {bubbles: true}));
  return texts("article > p");
}
const seen = {title: document.title, count: texts("#count")[0], first: all("article").length};
all("#more")[0].click();
Object.assign(seen, {
  more: [all("article").length, all("#more")[0].hidden],
  curves: all("polyline").map(line => [...line.points].map(point => point.y)),
  location: choose("LOC", "all"),
  nothing: choose("PER", "wrong type"),
  boundary: choose("PER", "wrong boundary"),
  marked: texts("mark.wrong"),
  search: choose("all", "all", "AVON"),
  missed: choose("all", "missed"),
  sentence: texts(".guess")[0],
  injected: all("i, article script").length,
});
document.body.dataset.seen = JSON.stringify(seen);
</script>"""


def text_of(page):
    """What a reader sees before any script runs."""
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page.split("<script")[0])).split())


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        pytest.skip("install Chromium to test the report in a browser")
    folder = tmp_path_factory.mktemp("report")
    page = render_report(MARKUP, GOLD, GUESS, history=HISTORY, known_entities={"Ada Byron"})
    (folder / "report.html").write_text(page + VISITOR, encoding="utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update", "--dump-dom"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chromium will not start as root without it
    command = [browser, *flags, f"--user-data-dir={folder}/user", (folder / "report.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, text=True, timeout=120).stdout
    return json.loads(html.unescape(re.search('data-seen="([^"]*)"', dom)[1]))


def test_markup_in_the_data_stays_text(seen):
    assert (seen["title"], seen["injected"]) == (MARKUP, 0)
    assert seen["sentence"] == f"<script> {MARKUP}"


def test_filters_choose_sentences(seen):
    assert seen["location"] == ["Sentence 3: wrong type", "Sentence 4: missed"]
    assert seen["nothing"] == []
    assert seen["boundary"] == ["Sentence 2: wrong boundary"]
    assert seen["marked"] == ["Ada ByronPER", "AdaPER"]
    assert seen["search"] == ["Sentence 3: wrong type"]
    assert seen["missed"] == ["Sentence 4: missed"]


def test_sentences_come_a_page_at_a_time(seen):
    assert (seen["count"], seen["first"], seen["more"]) == ("63 of 63", 50, [63, True])


def test_curves_follow_the_history(seen):
    dev_loss, train_loss, recall, f1 = seen["curves"]  # heights count down from the top
    assert len(dev_loss) == 1
    assert train_loss[0] < dev_loss[0] < train_loss[1]
    assert f1[1] < recall[1] < f1[0] < recall[0]


def test_seen_and_unseen_entities_are_scored_apart():
    known = entity_texts(Corpus(GOLD.sentences[:1], BIO))
    assert known == {"Ada Byron"}
    text = text_of(render_report("t", GOLD, GUESS, history=[], known_entities=known))
    assert "seen 100.00 50.00 66.67 2 1 1 unseen 1.59 33.33 3.03 3 63 1" in text


def test_the_page_needs_nothing_else():
    page = render_report("t", GOLD, GOLD, history=[], known_entities=set())
    assert not re.search(r"(src|href)=|@import|url\(", page)
    assert "100.00 entity F1" in text_of(page)


def test_many_parts_of_speech():
    tags = [f"T{i}" for i in range(70)]
    gold = Corpus([Sentence(tags, tags)], TOKEN)
    text = text_of(render_report("t", gold, gold, history=HISTORY[:1], known_entities={"T0"}))
    assert "100.00 token accuracy" in text
    assert "60 commonest of 70 labels" in text
    assert "entit" not in text
