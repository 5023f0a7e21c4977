import json
import subprocess
import sys

import pytest


@pytest.fixture
def write(tmp_path):
    """Write a file from its columns, in which `|` ends a sentence."""

    def write(name, *columns):
        rows = zip(*(column.split() for column in columns), strict=True)
        lines = ["" if row[0] == "|" else "\t".join(row) for row in rows]
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def scored(cli):
    def scored(*args):
        result = cli("score", *args, "--json")
        assert result.status == 0, result.err
        return json.loads(result.out)

    return scored


TEXT = "Ada Byron met Kim | Rain fell on Avon"
GOLD = "B-PER I-PER O B-PER | O O O B-LOC"
GUESS = "B-PER I-PER O B-ORG | O O O O"


def test_one_file_or_two(write, scored):
    scores = scored(write("both", TEXT, GOLD, GUESS))
    assert scores == scored(write("gold", TEXT, GOLD), write("guess", TEXT, GUESS))
    assert scores == scored(write("gold", TEXT, GOLD), write("both", TEXT, GOLD, GUESS))
    assert (scores["precision"], scores["f1"], scores["accuracy"]) == (0.5, 0.4, 0.75)
    assert scores["types"]["PER"]["recall"] == 0.5


def test_printed_output(write, cli):
    out = " ".join(cli("score", write("both", TEXT, GOLD, GUESS)).out.split())
    assert "conlleval rules" in out
    assert "overall 50.00 33.33 40.00 3 2 1" in out
    assert "1 missed, 0 spurious, 0 wrong boundary, 1 wrong type" in out
    assert "go\\gu PER ORG LOC O PER 2 1 0 0" in out


@pytest.mark.parametrize(("gold", "guess"), [("B-X I-X", "I-X I-X"), ("B-X E-X", "B-X I-X")])
def test_a_slip_is_not_mistaken_for_another_scheme(write, scored, gold, guess):
    one = [write("both", "New York", gold, guess)]
    two = [write("gold", "New York", gold), write("guess", "New York", guess)]
    for files in (one, two):
        lenient, strict = scored(*files), scored(*files, "--strict")
        assert (lenient["mode"], lenient["f1"]) == ("conlleval", 1)
        assert (strict["mode"], strict["f1"]) == ("strict", 0)


SPELLINGS = [
    "B-PER I-PER B-PER O | B-ORG O O B-LOC",
    "I-PER I-PER B-PER O | I-ORG O O I-LOC",
    "B-PER E-PER S-PER O | S-ORG O O S-LOC",
    "B-PER L-PER U-PER O | U-ORG O O U-LOC",
]


@pytest.mark.parametrize("gold", SPELLINGS)
def test_gold_and_guess_may_differ_in_scheme(write, scored, gold):
    for guess in SPELLINGS:
        scores = scored(write("gold", TEXT, gold), write("guess", TEXT, guess), "--strict")
        assert (scores["f1"], scores["accuracy"], scores["gold"]) == (1, 1, 4)


def test_bare_guesses_for_prefixed_gold(write, scored):
    guess = write("guess", TEXT, "PER PER O PER | O O O LOC")
    assert scored(write("gold", TEXT, GOLD), guess, "--strict")["f1"] == 1


def test_guesses_without_an_o_are_still_entities(write, scored):
    gold, guess = write("gold", "a b c", "PER PER O"), write("guess", "a b c", "PER PER LOC")
    assert scored(gold, guess)["types"]["PER"]["correct"] == 1


def test_no_entities(write, scored):
    scores = scored(write("both", "so it goes", "O O O", "O O O"))
    assert (scores["f1"], scores["gold"], scores["found"], scores["accuracy"]) == (0, 0, 0, 1)


@pytest.mark.parametrize("text", ["Rain on Avon", "Rain on Avon today"])
def test_a_guess_that_lacks_a_token_is_refused(write, cli, text):
    guess = write("guess", f"Ada Byron met Kim | {text}", "O O O O | " + "O " * len(text.split()))
    result = cli("score", write("gold", TEXT, GOLD), guess)
    assert (result.status, result.out, result.err.count("\n")) == (1, "", 1)
    assert "guess, line 6: sentence 2" in result.err


def test_respelled_tokens_are_scored_with_a_warning(write, cli):
    result = cli("score", write("gold", TEXT, GOLD), write("guess", TEXT.lower(), GOLD), "--json")
    assert json.loads(result.out)["f1"] == 1
    assert "5 of the gold tokens differently (first 'Ada' as 'ada', in sentence 1)" in result.err


def test_scoring_never_imports_tensorflow(write, pytestconfig):
    path = str(write("both", TEXT, GOLD, GUESS))
    program = (
        "import sys; from ner.cli import main; path = sys.argv[1]\n"
        "assert main(['score', path]) == main(['compare', path, path]) == 0\n"
        "assert 'tensorflow' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, path], cwd=pytestconfig.rootpath, check=True)


def percent(scores):
    return [round(100 * scores[name], 2) for name in ("precision", "recall", "f1")]


def test_conllevals_own_example(real_data, scored):
    scores = scored(real_data / "scored/conll2000-output.txt")
    assert percent(scores) == [68.83, 80.83, 74.35]
    assert (scores["correct"], scores["found"], scores["gold"]) == (371, 539, 459)


def test_a_public_run_of_the_assignment(real_data, scored):
    scores = scored(real_data / "scored/rnn_predictions.conll")
    assert percent(scores)[2] == 86.21
    assert scores["confusion"] == {
        "labels": ["PER", "ORG", "LOC", "MISC", "O"],
        "counts": [
            [3025, 23, 16, 14, 71],
            [141, 1679, 50, 97, 125],
            [47, 81, 1870, 52, 44],
            [41, 30, 26, 1063, 108],
            [42, 55, 8, 33, 42621],
        ],
    }


@pytest.mark.parametrize(
    ("system", "published"),
    [
        ("uh_ritual", [57.54, 32.90, 41.86]),
        ("spinningbytes.txt", [47.09, 35.96, 40.78]),
        ("arcada", [47.40, 34.57, 39.98]),
        ("mic-cis.txt", [40.97, 33.83, 37.06]),
    ],
)
def test_wnut17_submissions(real_data, scored, system, published):
    folder = real_data / "wnut17"
    scores = scored(folder / "emerging.test.annotated", folder / "submissions" / system)
    assert percent(scores) == published
