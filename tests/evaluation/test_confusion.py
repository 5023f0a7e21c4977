import numpy as np

from ner.evaluation.confusion import Confusion

# Epoch 10 of Luyao Peng's walk through the assignment: its matrix, and the table printed below it.
POST = Confusion(
    ["PER", "ORG", "LOC", "MISC", "O"],
    [
        [689, 33, 14, 7, 81],
        [151, 69, 26, 18, 127],
        [40, 26, 413, 16, 82],
        [44, 27, 44, 71, 72],
        [71, 27, 39, 8, 6971],
    ],
)
POST_TABLE = """\
label   acc     prec    rec     f1
PER     0.95    0.69    0.84    0.76
ORG     0.95    0.38    0.18    0.24
LOC     0.97    0.77    0.72    0.74
MISC    0.97    0.59    0.28    0.38
O       0.94    0.95    0.98    0.96
micro   0.96    0.90    0.90    0.90
macro   0.96    0.68    0.60    0.62
not-O   0.96    0.68    0.61    0.64"""


def cells(table):
    return [line.split() for line in table.splitlines()]


def test_the_posts_matrix_gives_the_posts_table():
    assert cells(POST.format_scores()) == cells(POST_TABLE)


def test_gold_is_in_rows():
    assert Confusion.count(["X", "O"], np.array([0, 0]), np.array([0, 1])).counts == [
        [1, 1],
        [0, 0],
    ]
    header, first, *_ = cells(POST.format_matrix())
    assert header == ["go\\gu", *POST.labels]
    assert first == ["PER", "689", "33", "14", "7", "81"]


def test_a_label_that_is_never_right_keeps_its_accuracy():
    table = Confusion(["X", "O"], [[0, 1], [0, 9]]).format_scores()
    assert cells(table)[1] == ["X", "0.90", "0.00", "0.00", "0.00"]


def test_labels_that_look_like_numbers_stay_as_written():
    assert [
        row[0] for row in cells(Confusion(["007", "1e3"], [[1, 0], [0, 1]]).format_matrix())
    ] == [
        "go\\gu",
        "007",
        "1e3",
    ]


def test_many_labels_give_each_rows_commonest_mistakes():
    counts = 10 * np.eye(60, dtype=int)
    counts[0, 1:5] = 1, 4, 3, 2
    table = Confusion([f"T{i}" for i in range(60)], counts.tolist()).format_matrix()
    assert max(map(len, table.splitlines())) < 80
    assert " ".join(cells(table)[1]) == "T0 T2 (4) T3 (3) T4 (2) 10 20"
