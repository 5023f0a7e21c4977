"""Models by name, from a hub that the test serves on loopback; and models' folders."""

import hashlib
import json
import shutil
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import load_file, save_file

import ner
from ner.features.bert.classifier import is_hub_model, load_classifier
from ner.features.bert.files import describe_bert
from ner.features.hub import WordPieces, files, is_hub_name, load_tokenizer
from ner.features.vectors.sources import load_vectors

NAME, COMMIT, OLDER = "owner/tiny", "a" * 40, "b" * 40
REVISIONS = {"main": COMMIT, COMMIT: COMMIT, "v1": OLDER, OLDER: OLDER}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        if "/resolve/" in self.path:  # the library has other questions, of its own
            self.server.asked.append(self.path)
        repository, _, rest = self.path[1:].partition("/resolve/")
        revision, _, filename = rest.partition("/")
        path = self.server.folder / filename
        status, code = self.server.faults.get(filename, (200, ""))
        if repository != NAME:
            status, code = 401, "RepoNotFound"
        elif revision not in REVISIONS:
            status, code = 404, "RevisionNotFound"
        elif not path.exists():
            status, code = self.server.absent
        body = path.read_bytes() if status == 200 else b""
        self.send_response(status)
        self.send_header("X-Error-Code", code)
        self.send_header("X-Repo-Commit", REVISIONS.get(revision, COMMIT))
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def model(tiny_bert, tmp_path):
    """Two layers, the second in a file of its own."""
    folder = shutil.copytree(tiny_bert, tmp_path / "model")
    first = load_file(folder / "model.safetensors")
    second = {k.replace("layer.0", "layer.1"): w for k, w in first.items() if "layer.0" in k}
    (folder / "model.safetensors").rename(folder / "1.safetensors")
    save_file(second, folder / "2.safetensors")
    places = dict.fromkeys(first, "1.safetensors") | dict.fromkeys(second, "2.safetensors")
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    change_config(folder, num_hidden_layers=2)
    return folder


@pytest.fixture
def hub(model, tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.folder, server.asked, server.faults = model, [], {}
    server.absent = 404, "EntryNotFound"
    address = f"http://127.0.0.1:{server.server_port}"
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(files, "_commits", {})
    monkeypatch.setattr(time, "sleep", lambda _: None)  # between the library's retries
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()


def change_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("absent", [(404, "EntryNotFound"), (404, ""), (403, "")])
def test_a_model_loads_from_the_hub_or_a_mirror_and_then_offline(hub, absent, monkeypatch, caplog):
    hub.absent = absent
    online = describe_bert(NAME)
    assert online.layers == 2
    assert f"Using {NAME} from the Hugging Face hub, at commit {COMMIT[:12]}" in caplog.text
    assert all(f"/{COMMIT}/" in path for path in hub.asked if not path.endswith("/config.json"))
    hub.asked.clear()
    files._commits.clear()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert describe_bert(NAME) == online
    with pytest.raises(ner.DataError, match="not in the cache; unset HF_HUB_OFFLINE"):
        describe_bert("owner/other")
    assert not hub.asked


@pytest.mark.parametrize(
    ("filename", "fault", "message"),
    [
        ("2.safetensors", (503, ""), "answered 503 for 2.safetensors; try again"),
        ("2.safetensors", (404, "EntryNotFound"), "lacks 2.safetensors"),
        ("tokenizer_config.json", (500, ""), "answered 500 for tokenizer_config.json"),
        ("tokenizer_config.json", (403, ""), "answered 403 for tokenizer_config.json"),
        ("vocab.txt", (429, ""), "answered 429"),
        ("config.json", (403, "GatedRepo"), "is gated; accept its terms"),
        ("config.json", (404, ""), "check the spelling"),
    ],
)
def test_a_failure_is_not_taken_for_a_file_that_does_not_exist(hub, filename, fault, message):
    hub.faults[filename] = fault
    with pytest.raises(ner.DataError, match=message):
        describe_bert(NAME)


def test_a_new_process_downloads_with_timeouts_that_mean_never(hub, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", constants.ENDPOINT)
    monkeypatch.setenv("HF_HUB_CACHE", constants.HF_HUB_CACHE)
    monkeypatch.setenv("HF_HUB_OFFLINE", "0")
    monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", str(2**31))
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", str(2**31))
    monkeypatch.setenv("PYTHONPATH", str(Path(ner.__file__).parents[1]))
    code = f"from ner.features.bert.files import describe_bert as d; print(d({NAME!r}).layers)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "2\n"


def test_a_wrong_name_a_wrong_revision_and_a_lost_hub(hub, monkeypatch):
    with pytest.raises(ner.NerError, match="no such path, and no such model"):
        ner.load("owner/typo")
    with pytest.raises(ner.DataError, match="no such revision"):
        load_vectors(f"{NAME}@v2", ["Ada"])
    monkeypatch.setattr(Hub, "do_HEAD", lambda _: None)  # it hangs up
    with pytest.raises(ner.DataError, match="check the connection"):
        describe_bert(NAME)


def test_a_run_records_the_commit_and_keeps_it_when_resumed(hub):
    data, vectors = [(["Ada", "saw"], ["B-PER", "O"])], f"{NAME}@v1:4"
    settings = {"preset": "window", "model_path": "run", "verbose": False}
    ner.train(data, data, vectors=vectors, epochs=1, **settings)
    assert all("/v1/" in path or OLDER in path for path in hub.asked)
    hub.asked.clear()
    files._commits.clear()
    ner.train(data, data, epochs=2, resume=True, **settings)
    assert json.loads(Path("run/config.json").read_text())["commits"] == {f"{NAME}@v1": OLDER}
    assert not hub.asked


def test_a_repeated_run_takes_the_recorded_commit_after_the_model_has_moved_on(hub, cli):
    def repeat(commit, folder):
        record = {"settings": {"preset": "hmm"}, "commits": {NAME: commit}}
        Path("config.json").write_text(json.dumps(record))
        data = ["-dt", "train.conll", "--teacher", NAME, "--unlabelled", "text.txt"]
        return cli("train", "--config", "config.json", *data, "-m", folder)

    Path("train.conll").write_text("Ada B-PER\nsaw O\nOslo B-LOC\n")
    Path("text.txt").write_text("Ada in Oslo\n")
    assert repeat(OLDER, "run").status == 0
    assert hub.asked and all(OLDER in path for path in hub.asked)
    assert json.loads(Path("run/config.json").read_text())["commits"] == {NAME: OLDER}
    assert files.commit_of(NAME) is None  # the pin ends with the run
    assert "has lost commit cccc" in repeat("c" * 40, "second").err
    assert "is no full commit" in repeat("../main", "third").err


@pytest.mark.parametrize(
    "path",
    [
        *("results/mine", "Results/mine", "reslts/mine", "runs/first", "results/mine@2", "gru/one"),
        *("./owner/tiny", "owner/tiny/", "model/typo", "a/b/c", "a/model.onnx", Path("owner/tiny")),
    ],
)
def test_what_looks_like_a_path_never_leaves_the_machine(hub, path):
    for load in (ner.load, describe_bert, lambda source: load_vectors(source, ["Ada"])):
        with pytest.raises(ner.NerError, match=r"no run folder|check the path"):
            load(path)
    assert not hub.asked


def test_a_revision_marks_a_hub_name_even_beside_a_folder_of_its_owner(hub):
    Path("owner").mkdir()
    assert not is_hub_name(NAME)
    assert is_hub_model(f"{NAME}@refs/pr/1")
    assert all(map(is_hub_name, ["roberta-base", "dslim/bert-base-NER", "dataiku/a", "Jean-B/b.2"]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"num_hidden_layers": 4}, "num_hidden_layers as 4, but the weights have 2"),
        ({"num_hidden_layers": 1}, "num_hidden_layers as 1"),
        ({"hidden_size": 32}, "hidden_size as 32"),
        ({"num_attention_heads": 3}, "num_attention_heads"),
        ({"id2label": {"0": "O"}}, "does not fit its id2label"),
        ({"id2label": None}, "labels like LABEL_0"),
        ({"id2label": dict(enumerate(["O", "B-A", "I-A", "B"]))}, "follow no tag scheme"),
    ],
)
def test_the_weights_are_held_against_the_config(model, change, message):
    change_config(model, **change)
    with pytest.raises(ner.NerError, match=message):
        ner.load(model)


def test_a_missing_tensor_a_pointer_and_a_pickle_are_named(model):
    weights = load_file(model / "2.safetensors")
    del weights["bert.encoder.layer.1.attention.self.key.bias"]
    save_file(weights, model / "2.safetensors")
    with pytest.raises(ner.NerError, match="layer_1/attention/key/b are missing"):
        ner.load(model)
    (model / "2.safetensors").write_text("version https://git-lfs.github.com/spec/v1\nsize 9\n")
    with pytest.raises(ner.NerError, match="Git LFS pointer; run `git lfs pull`"):
        ner.load(model)
    for path in list(model.glob("*.safetensors*")):
        path.replace(model / "pytorch_model.bin")
    with pytest.raises(ner.NerError, match=r"pytorch_model\.bin is never read"):
        ner.load(model)


def test_labels_for_pieces_are_never_answered_but_x_may_be_a_part_of_speech(model, caplog):
    change_config(model, id2label=dict(enumerate(["[PAD]", "X", "B-LOC", "O"])))
    featurizer, W, _ = load_classifier(str(model))
    assert featurizer.tagset.tags == ["B-LOC", "I-LOC", "O"]
    theirs = load_file(model / "1.safetensors")["classifier.weight"]
    np.testing.assert_array_equal(W.T[[0, 2]], theirs[2:])
    assert "never answering [PAD], X" in caplog.text
    change_config(model, id2label=dict(enumerate(["<pad>", "X", "NOUN", "VERB"])))
    assert sorted(load_classifier(str(model))[0].tagset.tags) == ["NOUN", "VERB", "X"]


def test_robertas_vocabulary_and_merges_make_a_tokenizer(tmp_path):
    spare = [*range(33, 127), *range(161, 173), *range(174, 324)]  # a character for each byte
    pieces = [*map(chr, spare), "Ġa", "Ġab", "'s"]
    (tmp_path / "vocab.json").write_text(json.dumps({p: n for n, p in enumerate(pieces)}))
    with pytest.raises(ner.DataError, match=r"lacks merges\.txt"):
        load_tokenizer(str(tmp_path))
    (tmp_path / "merges.txt").write_text("#version: 0.2\nĠ a\nĠa b\n' s\n", encoding="utf-8")
    found = WordPieces(load_tokenizer(str(tmp_path)).to_str())(["ab's", "é"])
    assert [[pieces[n] for n in ids] for ids in found] == [["Ġab", "'s"], ["Ġ", "Ã", "©"]]
