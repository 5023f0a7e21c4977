"""Text with spans: how offsets count, whose labels win, and what is unknown."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ner
from ner.corpus.formats.sides import guess_key
from ner.corpus.reading import read, read_guesses, read_predictions
from ner.errors import DataError
from tests.corpora import entities, jsonl, pairs, problems

ADA = {"text": "Ada ran", "label": [[0, 3, "PER"]]}
GUESS = [{"start": 4, "end": 7, "label": "ORG", "text": "ran", "confidence": 0.9}]
LENGTHS = {
    "code points": len,
    "UTF-16": lambda text: len(text.encode("utf-16-le")) // 2,
    "UTF-16, CRLF as one": lambda text: len(text.replace("\r", "").encode("utf-16-le")) // 2,
    "bytes": lambda text: len(text.encode()),
}
fillers = st.lists(st.sampled_from(["today ", "🎉 ", "émigré ", "so\r\n", "then, "]), max_size=4)


def texts(corpus):
    return [text.text[start:end] for text in corpus.texts for start, end, _ in text.spans]


@given(
    st.lists(fillers, min_size=6, max_size=8),
    st.sampled_from(list(LENGTHS)),
    st.booleans(),
    st.booleans(),
)
def test_every_way_of_counting_gives_the_same_entities(starts, unit, inclusive, quoted):
    quoted = quoted or unit == "bytes"
    records, names = [], ["Mira Volden", "Karsby"]
    for start in starts:
        text = "".join(start) + "with Mira Volden near Karsby again"
        spans = []
        for name in names:
            at = LENGTHS[unit](text[: text.index(name)])
            spans.append([at, at + len(name) - inclusive, "X", *[name] * quoted])
        records.append({"text": text, "label": spans})
    corpus = read(records)
    assert (texts(corpus), problems(corpus)) == (names * len(starts), [])


def test_imported_spans_and_drawn_ones_may_count_differently():
    text = "🎉🎉 Mira Volden left"
    records = [{"text": text, "label": [[at, at + 11, "PER"]]} for at in (5, 5, 3)]
    assert texts(read(records)) == ["Mira Volden"] * 3


@pytest.mark.parametrize(
    ("text", "spans", "expected"),
    [
        (
            "서울에 가고 부산에 가고 대구로 간다",
            [[0, 2], [7, 9], [14, 16]],
            ["서울", "부산", "대구"],
        ),
        (
            "Voldens hus i Karsby och Oslo.",
            [[0, 6], [14, 20], [25, 29]],
            ["Volden", "Karsby", "Oslo"],
        ),
        ("Yorkers saw a b c d e", [[0, 4]], ["York"]),
    ],
)
def test_spans_that_truly_end_inside_words_are_not_moved(text, spans, expected):
    assert texts(read([{"text": text, "label": [[*span, "X"] for span in spans]}])) == expected


def test_offsets_that_fit_no_reading_are_reported_to_every_reader(caplog):
    text = "Yesterday Mira Volden visited Orvane Mills again"
    corpus = read([{"text": text, "label": [[13, 24, "PER"], [33, 45, "ORG"]]}])
    assert "offset problem" in problems(corpus)
    assert "2 of 2 spans cut words" in caplog.text
    spans = [{"start": 13, "end": 24, "label": "PER", "text": "Mira Volden"}]
    with pytest.raises(DataError, match="1 of 1 spans fit no way of counting"):
        read([{"text": text, "label": spans}])
    assert len(read([{"text": text, "label": spans}], labelled=False)) == 1


@pytest.mark.parametrize(
    "record",
    [
        {"text": "Ada ran", "names": [{"start": 0, "end": 3, "labels": ["PER"]}]},
        {"text": "Ada ran", "spans": {"sc": [{"start": 0, "end": 3, "label": "PER"}]}},
        {"text": "Ada ran", "spans": {"start": [0], "end": [3], "label": ["PER"]}},
        {"text": "Ada ran", "ents": [{"offset": 0, "length": 3, "category": "PER"}]},
        {"text": "Ada ran", "label": "good", "entities": [["PER", 0, 3]]},
        {"text": "Ada ran", "label": [[0.0, "3", "PER", "Q7259"]]},
        {"text": "Ada ran", "labels": ["B-PER", "O"]},
        {"text": "Ada ran", "entities": [{"name": "Ada", "span": [0, 3], "type": "PER"}]},
        {"text": "Ada ran", "entities": [{"offsets": [[0, 3]], "type": "PER"}]},
        {"text": "Ada ran", "ner": [{"start": 0, "end": 3, "entity": "PER", "value": "ran!!"}]},
        {"masked": "[NAME] ran", "source": "Ada ran", "mask": [[0, 3, "PER"]]},
        {
            "masked": "Bob ran off",
            "source": "Ada ran",
            "mask": [{"value": "Ada", "start": 0, "end": 3, "label": "PER"}],
        },
        {"tokenized_text": ["Ada", "ran"], "ner": [["0", "0", '"PER"']], "ner_labels": ["PER"]},
        {
            "task": {"data": {"text": "Ada ran"}},
            "result": [{"value": {"start": 0, "end": 3, "labels": ["PER"]}}],
        },
        {"Text": "Ada ran", "Label": [(0, 3, "PER")]},
        {
            "text": "A title",
            "body": "Ada ran",
            "entities": [GUESS[0] | {"start": 0, "end": 3, "text": "Ada", "label": "PER"}],
        },
        {"tokens": [{"text": "Ada", "label": "B-PER"}, {"text": "ran", "label": "O"}]},
        {"tokens": ["Ada", "ran"], "spans": [{"token_start": 0, "token_end": 0, "label": "PER"}]},
        {"sentences": [["Ada", "ran"]], "ner": [[[0, 0, "PER"]]]},
        {
            "paragraphs": [
                {
                    "sentences": [
                        {"tokens": [{"orth": "Ada", "ner": "B-PER"}, {"orth": "ran", "ner": "O"}]}
                    ]
                }
            ]
        },
        {
            "rasa_nlu_data": {
                "common_examples": [
                    {"text": "Ada ran", "entities": [{"start": 0, "end": 3, "entity": "PER"}]}
                ]
            }
        },
        {"tokens": {"0": ["Ada", "ran"]}, "tags": {"0": ["B-PER", "O"]}},
    ],
    ids=lambda record: ",".join(record),
)
def test_other_spellings_of_one_labelling(file, record):
    for source in (file(jsonl(record)), [record]):
        assert pairs(read(source)) == [(["Ada", "ran"], ["B-PER", "O"])]


@pytest.mark.parametrize(
    "content",
    [
        'import spacy\n# ours\nDATA = [\n ("Ada ran", {"entities": [(0, 3, "PER")]}),\n]\n',
        "[('Ada ran', {'entities': [(0, 3, 'PER')]})]",
        "('Ada ran', {'entities': [(0, 3, 'PER')]}),\n",
        "{'text': 'Ada ran', 'label': [[0, 3, 'PER']], 'checked': True}\n",
        '[["Ada ran", [[0, 3, "PER"]]]]',
    ],
)
@pytest.mark.parametrize("name", ["train.txt", "train.json"])
def test_training_lists_as_python_writes_them(file, content, name):
    assert pairs(read(file(content, name))) == [(["Ada", "ran"], ["B-PER", "O"])]


def test_python_is_never_run(file, tmp_path):
    path = file(f"DATA = [('Ada', {{}})]\nopen({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(DataError, match="line 2: neither JSON nor a plain list"):
        read(path)
    assert not (tmp_path / "ran").exists()


def test_words_under_any_usual_key_show_that_ends_are_included():
    spans = [
        {"start_idx": at, "end_idx": at + 1, "type": "地", "entity": words}
        for at, words in ((0, "北京"), (3, "上海"))
    ]
    assert texts(read([{"text": "北京和上海很大", "entities": spans}])) == ["北京", "上海"]


def test_early_doccano_has_ids_for_labels():
    spans = [{"label": 137, "start_offset": 0, "end_offset": 3, "user": 1}]
    assert entities(read([{"text": "Ada ran", "annotations": spans}])) == [("Ada", "137")]


def test_tokens_and_relations_are_no_second_set_of_labels():
    tokens = [{"start": 0, "end": 3, "tag": "NNP"}, {"start": 4, "end": 7, "tag": "VBD"}]
    assert problems(read([ADA | {"tokens": tokens, "relations": [[4, 7, "did"]]}])) == []


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({"tags": ["B-PER", "O"]}, []),
        ({"tags": ["B-PER", "B-ORG"]}, ["passed-over label"]),
        ({"label": None, "spans": ["PER: Ada"], "pos": ["NNP", "VBD"]}, ["passed-over label"]),
        ({"annotations": [{"text": "ran", "label": "ORG"}]}, ["passed-over label"]),
    ],
)
def test_labels_of_another_shape_are_reported_unless_they_agree(more, expected):
    assert problems(read([ADA | {"tokens": ["Ada", "ran"]} | more])) == expected


def test_prodigy_sessions_that_disagree_are_reported():
    done = ADA | {"_input_hash": 1, "_view_id": "ner_manual", "answer": "accept"}
    assert problems(read([done, done])) == []
    assert problems(read([done, done | {"label": []}])) == ["second annotation"]


def test_early_prodigy_names_no_view_and_its_rejections_still_count():
    span = {"start": 4, "end": 7, "label": "ORG", "answer": "reject"}
    corpus = read([{"text": "Ada ran", "spans": [span], "_input_hash": 1, "answer": "reject"}])
    assert (corpus[0].tags, corpus[0].denied) == (["?", "?"], [(1, 2, "ORG")])


@pytest.mark.parametrize(("status", "kept"), [("done", 2), ("notDone", 1)])
def test_dataturks_says_what_is_done(status, kept):
    spans = [{"label": ["PER"], "points": [{"start": 0, "end": 2, "text": "Ada"}]}]
    blank = {"content": "It ran", "annotation": None, "metadata": {"status": status}}
    assert len(read([{"content": "Ada ran", "annotation": spans}, blank])) == kept


def test_a_link_is_not_taken_for_its_text():
    with pytest.raises(DataError, match="is a link; put each text itself"):
        read([{"text": "/data/upload/1/note.txt", "label": [[1, 3, "PER"]]}])


@pytest.mark.parametrize("span", ["1 3", "0 2", "0\t2"])
def test_brat_may_count_a_byte_order_mark(file, span):
    file("\ufeff田中は来た", "a.txt")
    assert texts(read(file(f"T1\tPER {span}\t田中\n", "a.ann"))) == ["田中"]


def test_pubtator_mentions_may_lack_their_quotation_marks(file):
    lines = ['7|t|A "red" fever', "7|a|It is rare.", "7\t2\t13\t red  fever\tDisease\tD1"]
    assert texts(read(file("\n".join([*lines, "7\tCID\tD2\tD1"])))) == ['"red" fever']


def test_types_that_look_like_tags_stay_whole():
    record = {"text": "a b c", "label": [[0, 1, "E-mail"], [2, 3, "B-cell"], [4, 5, "B-cell"]]}
    assert [label for _, label in entities(read([record]))] == ["E-mail", "B-cell", "B-cell"]


def test_keys_are_resolved_record_by_record():
    records = [
        ADA,
        {"text": "Bob ran", "entities": [[0, 3, "PER"]]},
        {"text": "Eve ran", "spans": [[0, 3, "PER"]], "entities": GUESS},
        {"text": "Dog ran", "label": [], "entities": GUESS},
    ]
    assert texts(read(records)) == ["Ada", "Bob", "Eve"]


def test_guesses_are_labels_only_in_a_file_that_has_no_others():
    guessed = [{"text": "Bob ran", "entities": GUESS}, {"text": "It did", "entities": []}]
    assert (len(read(guessed)), texts(read(guessed))) == (2, ["ran"])
    mixed = read([ADA, *guessed])
    assert (len(mixed), texts(mixed), problems(mixed)) == (1, ["Ada"], ["unlabelled record"] * 2)
    corrected_in_place = {
        "text": "Ada ran",
        "entities": [*GUESS, {"start": 0, "end": 3, "label": "X"}],
    }
    assert texts(read([corrected_in_place, *guessed])) == ["Ada", "ran", "ran"]


def test_a_second_set_of_labels_is_not_passed_over_in_silence():
    record = ADA | {"spans": [[4, 7, "ORG"]]}
    assert problems(read([record])) == ["passed-over label"]
    chosen = read([record], tag_column="label")
    assert (texts(chosen), problems(chosen)) == (["Ada"], [])


@pytest.mark.parametrize(
    "labels",
    [
        lambda spans: {"label": spans},
        lambda spans: {"entities": spans},
        lambda spans: {"answer": "accept"} | ({"spans": spans} if spans else {}),
        lambda spans: {"annotation_id": 1} | ({"names": spans} if spans else {}),
        lambda spans: {"tokens": ["Ada", "ran"], "tags": ["B-PER" if spans else "O", "O"]},
    ],
)
@pytest.mark.parametrize("guesses", [(GUESS, GUESS), ([], GUESS), ([], [])])
def test_tagging_twice_destroys_no_label_and_the_file_scores_alone(file, labels, guesses):
    records = [{"text": "Ada ran"} | labels(spans) for spans in ([[0, 3, "PER"]], [])]
    for found in ((GUESS, []), guesses):
        records = [r | {guess_key(r): spans} for r, spans in zip(records, found, strict=True)]
    path = file(jsonl(*records))
    gold, guess = read_predictions(path)
    assert entities(gold) == entities(read(path)) == [("Ada", "PER")]
    assert (
        entities(guess) == entities(read_guesses(path)) == [("ran", "ORG")] * sum(map(len, guesses))
    )
    assert len(gold) == 2


def doccano_export(tail):
    labelled = [ADA, ADA, {"text": "It ran", "label": []}] * 10
    return [*labelled, ADA, *({"text": f"Bob {n} ran", "label": []} for n in range(tail))]


def test_the_unlabelled_tail_of_an_export_is_left_out(caplog):
    assert len(read(doccano_export(4))) == 35
    assert len(read(doccano_export(40))) == len(read(doccano_export(40)[::-1])) == 31
    assert "left out 40 unlabelled record(s)" in caplog.text
    assert read(doccano_export(40), labelled=False)[-1].tags == ["?"] * 3
    assert len(read([record | {"answer": "accept"} for record in doccano_export(40)])) == 71


@pytest.mark.parametrize("tagged", [31, 71])
@pytest.mark.parametrize("gold_is_read", [False, True])
def test_guesses_for_unlabelled_records_are_not_scored(tagged, gold_is_read):
    gold = doccano_export(40)
    guesses = [{"text": r["text"], "entities": [[0, 3, "PER"]]} for r in gold[:tagged]]
    scores = ner.score(read(gold) if gold_is_read else gold, guesses)
    assert (scores.gold, scores.found, scores.correct) == (21, 31, 21)


def task(text, *annotations, **more):
    return {"id": 1, "data": {"body": text, "url": "x"}, "annotations": annotations} | more


def annotation(start, end, words, **more):
    value = {"start": start, "end": end, "text": words, "labels": ["PER"]}
    others = [{"type": "relation"}, {"type": "choices", "value": {"choices": ["good"]}}]
    return {"result": [{"type": "labels", "value": value}, *others]} | more


def test_label_studio_tasks(file):
    tasks = [
        task("Ada\nKing ran", annotation(0, 8, "Ada\\nKing"), predictions=[7]),
        task("Bob ran", predictions=[annotation(0, 3, "Bob")]),
        task("Cy ran", annotation(0, 2, "Cy", was_cancelled=True)),
        task("Di ran", annotation(0, 2, "Di", ground_truth=True), annotation(3, 6, "ran")),
        task("It ran", {"result": []}),
    ]
    path = file(json.dumps(tasks), "export.json")
    corpus = read(path)
    assert (len(corpus.texts), texts(corpus)) == (3, ["Ada\nKing", "Di"])
    assert sorted(problems(corpus)) == ["second annotation", *["unlabelled record"] * 2]
    assert texts(read_guesses(path)) == texts(read(path, tag_column="predictions")) == ["Bob"]
    with pytest.raises(DataError, match="nobody has labelled any"):
        read(file(json.dumps(tasks[1:3])))


def test_label_studio_csv(file):
    span = json.dumps([{"start": 1, "end": 4, "text": "Ada", "labels": ["PER"]}]).replace('"', '""')
    rows = ["1,1,1,, Ada ran", f'2,2,1,"{span}", Ada ran', ",,2,,Bob ran", "3,1,3,,It ran"]
    corpus = read(file("\r\n".join(["annotation_id,annotator,id,ner,text", *rows]), "export.csv"))
    assert [sentence.tags for sentence in corpus] == [["B-PER", "O"], ["O", "O"]]


def test_a_rejected_question_denies_its_span():
    asked = {"text": "Ada ran", "_view_id": "ner", "answer": "reject"}
    corpus = read([asked | {"spans": [{"start": 4, "end": 7, "label": "ORG"}]}])
    assert (corpus[0].tags, corpus[0].denied) == (["?", "?"], [(1, 2, "ORG")])


def test_a_broken_character_costs_only_itself(file):
    for record in (
        {"text": "Ada \ud83d", "label": [[0, 3, "X"]]},
        {"tokens": ["Ada", "\ud83d"], "tags": ["B-X", "O"]},
    ):
        corpus = read(file(jsonl(record)))
        assert (corpus[0].tokens, problems(corpus)) == (["Ada", "\ufffd"], ["broken character"])


def test_a_folder_of_brat(file, tmp_path):
    file("Ada\r\nKing met Bob and Cy.\r\n", "a.txt")
    spans = ["T1\tPER 0 3;5 9\tAda King", "T2\tPER 14 17;22 24\tBob Cy", "R1\tmet Arg1:T1 Arg2:T2"]
    file("\n".join([*spans, "#1\tAnnotatorNotes T1\tnote"]), "a.ann")
    file("Eve ran.", "b.txt")
    file("T1\tPER 0 3\tEve\n", "b.ann")
    corpus = read(tmp_path)
    assert (texts(corpus), problems(corpus)) == (["Ada\r\nKing", "Eve"], ["passed-over label"])
    assert "in a.ann" in corpus.origin.losses[0].detail
    assert [tag for sentence in corpus for tag in sentence.tags].count("?") == 3
    with pytest.raises(DataError, match=re.escape("brat keeps the text in c.txt")):
        read(file("", "c.ann"))


def test_tokens_that_the_text_spells_otherwise_are_still_what_is_counted():
    tokens = ["See", "-LRB-", "Ada", "King", "-RRB-"]
    spans = [{"start": 2, "end": 4, "type": "PER"}]
    records = [{"text": "See (Ada King)", "tokens": tokens, "entities": spans}] * 2
    assert entities(read(records)) == [("Ada King", "PER")] * 2
    records = [record | {"entities": [[5, 13, "PER"]]} for record in records]
    assert entities(read(records)) == [("Ada King", "PER")] * 2


def test_labels_from_a_csv_cell_still_win_over_guesses(file):
    record = {"text": "Ada ran", "label": "[[0, 3, 'PER']]", "entities": GUESS}
    assert texts(read(file(jsonl(record)))) == ["Ada"]


def test_a_record_without_its_text_costs_only_itself():
    corpus = read([ADA, ADA | {"text": None}, ADA])
    assert (texts(corpus), problems(corpus)) == (["Ada", "Ada"], ["misplaced span"])


@pytest.mark.parametrize("slip", ["per", "PER.", "ＰＥＲ"])
def test_every_reader_hears_of_types_that_differ_by_a_slip(caplog, slip):
    read([ADA, {"text": "Bob", "label": [[0, 3, slip]]}])
    assert f"'PER' and {slip!r} count as two types" in caplog.text


def test_shifted_offsets_show_in_chinese_by_its_marks():
    record = {
        "text": "他见了林若川，也见了周明溪。然后走了",
        "label": [[6, 9, "PER"], [13, 16, "PER"]],
    }
    assert problems(read([record])) == ["offset problem"]


def test_labels_that_were_imported_give_way_to_those_made_in_the_tool():
    imported = task("Ada ran", annotation(0, 3, "Ada"))
    imported["data"]["label"] = [[4, 7, "ORG"]]
    scored = ADA | {"entities": [{"start": 4, "end": 7, "entity_group": "ORG", "score": 0.9}]}
    assert texts(read([imported])) == texts(read([scored])) == ["Ada"]
