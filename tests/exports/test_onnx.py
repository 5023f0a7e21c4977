"""Exports to ONNX, of the tiny runs that are stored for every preset."""

import gc
import json
import multiprocessing
import pickle
import shutil
import subprocess
import sys
import tomllib
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import ner
from ner.exports import graphs
from ner.exports.folder import FILES
from ner.exports.nodes import with_bodies
from ner.exports.runner import OnnxRunner
from ner.model.backend import tf
from ner.presets import PRESETS

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests" / "stored_runs"
DEV = STORED / "dev.conll"
TEXT = "Maria Okafor flew from Zanzibar to London on Friday, the United Nations said."
TEXTS = [TEXT, "", "Oslo", "Ada saw Oslo. 雨 x in Oslo Oslo.", TEXT.replace(".", ", and ") * 20]


@pytest.fixture(scope="module", autouse=True)
def shared_sequels():
    """They depend on the tags and their rules alone, and would take most of the time."""
    convert, known = graphs._sequel, {}

    def sequel(network, results, names):
        tagset, shapes = network.featurizer.tagset, [str(x.shape) for x in results.values()]
        key = (*tagset.tags, tagset.inner, network.config.constraints, *shapes, *names)
        return known.get(key) or known.setdefault(key, convert(network, results, names))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(graphs, "_sequel", sequel)
        yield


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """A stored run's tagger and its export. Weights are random, as most runs find nothing."""

    @cache
    def export(name, int8=False):
        tagger, folder = graphs.in_float32(ner.load(STORED / name)), tmp_path_factory.mktemp(name)
        random, runner = np.random.default_rng(0), tagger.runner
        noise = {n: random.normal(0, 0.5, w.shape) for n, w in tagger.weights().items()}
        biases = {n: 0 * w for n, w in noise.items() if n.endswith("/b")}
        runner.network.weights.assign(runner.session, noise | biases)
        ner.export(tagger, folder, int8=int8, data=ner.read(DEV)[:3], verbose=False)
        return tagger, folder

    return export


def assert_same_entities(found, expected, tolerance=1e-4):
    for ours, theirs in zip(found, expected, strict=True):
        assert [(e.start, e.end, e.label) for e in ours] == [
            (e.start, e.end, e.label) for e in theirs
        ]
        confidences = pytest.approx([e.confidence for e in theirs], abs=tolerance)
        assert [e.confidence for e in ours] == confidences


@pytest.mark.parametrize("name", [*PRESETS, "every-feature"])
def test_an_export_gives_the_runs_entities_and_confidences(exported, name):
    tagger, folder = exported(name)
    expected = list(tagger.tag_many(TEXTS))
    assert any(expected)
    assert_same_entities(ner.load(folder).tag_many(TEXTS), expected)


def test_a_hub_tagger_exports_from_the_command_line(tiny_bert, tmp_path, cli):
    result = cli("export", "-m", tiny_bert, tmp_path / "new" / "out", "--int8")
    assert (result.status, result.out) == (0, "")
    assert "agrees with TensorFlow" in result.err and "int8: 0 of" in result.err
    found = ner.load(tmp_path / "new" / "out").tag("x in Oslo Oslo " * 200)
    assert [(e.start, e.text) for e in found] == [(5 + 15 * n, "Oslo Oslo") for n in range(200)]
    assert str(tiny_bert.parent) not in (tmp_path / "new/out/export.json").read_text()


def test_it_answers_all_that_a_run_does(exported):
    tagger, folder = exported("crf")
    export, dev = ner.load(folder), ner.read(DEV)[:5]
    assert export.tag_tokens([]) == [] and export.tag_tokens([[]]) == [[]]
    taggings = [sentence.tags for sentence in dev]
    found, expected = (each.log_probability(dev, taggings) for each in (export, tagger))
    np.testing.assert_allclose(found, expected, rtol=1e-4)
    found, expected = ({" ".join(t): p for t, p in e.n_best(dev, 9)[0]} for e in (export, tagger))
    assert found == pytest.approx(expected, rel=1e-4)
    np.testing.assert_equal(export.weights(), tagger.weights())
    with pytest.raises(ner.ModelError, match="an export keeps no gates; load the run"):
        ner.inside.gates(export, dev)


def test_it_tags_without_tensorflow_or_the_converter(exported):
    tagger, folder = exported("every-feature")
    code = "import sys; sys.modules |= dict.fromkeys(['tensorflow', 'onnx', 'tf2onnx']); "
    code += "import ner.cli; ner.cli.program()"

    def tag(model):
        command = [sys.executable, "-c", code, "tag", "-m", model]
        return subprocess.run(command, input=TEXT, capture_output=True, text=True, cwd=ROOT)

    answer = tag(folder)
    assert answer.stderr == ""
    found = [entity["text"] for entity in json.loads(answer.stdout)["entities"]]
    assert found == [entity.text for entity in tagger.tag(TEXT)]
    assert "needs TensorFlow, which is not installed" in tag(STORED / "crf").stderr


def test_the_slim_install_is_the_same_release_with_fewer_requirements():
    serve = tomllib.loads((ROOT / "serve/pyproject.toml").read_text())["project"]
    assert serve["version"] == ner.__version__
    assert set(serve["dependencies"]) < set((ROOT / "requirements.txt").read_text().splitlines())


def test_the_graphs_open_as_any_onnx_files(exported):
    import onnxruntime

    (tagger, folder), tokens = exported("bilstm-crf"), TEXT.split()
    known = tagger.featurizer.featurize([ner.Sentence(tokens)]).batch(np.array([0]))
    for file in ("words.onnx", "model.onnx"):
        session = onnxruntime.InferenceSession(folder / file)
        found = session.run(None, {each.name: known[each.name] for each in session.get_inputs()})
        known |= {each.name: x for each, x in zip(session.get_outputs(), found, strict=True)}
    [path] = known["path"]
    assert json.loads((folder / "export.json").read_text())["tags"] == tagger.tags
    assert [tagger.featurizer.tagset.answer(path)] == tagger.tag_tokens([tokens])


@pytest.mark.parametrize("name", ["bilstm-crf", "gru", "every-feature"])
def test_words_give_the_same_in_pieces_and_batch_by_batch(exported, name, monkeypatch):
    tagger, folder = exported(name)
    export, dev = ner.load(folder), ner.read(DEV)
    assert not export.runner.prepare(export.featurize(dev)).per_word
    assert export.tag_tokens([]) == [] and export.tag_tokens([[]]) == [[]]
    expected = np.vstack(tagger.probabilities(dev))
    for limit, value in (("WORDS_AT_ONCE", 7), ("MAX_TABLES", 0)):
        monkeypatch.setattr(f"ner.exports.runner.{limit}", value)
        np.testing.assert_allclose(np.vstack(export.probabilities(dev)), expected, atol=1e-4)


def test_int8_reaches_the_words_block_of_a_first_product_and_not_the_steps(exported):
    weights = ner.load(exported("gru", int8=True)[1]).weights()
    assert any("/cell/U_" in name and name.endswith("/0/bytes") for name in weights)
    assert {value.dtype.name for name, value in weights.items() if "/W_" in name} == {"float32"}


def test_tagging_leaves_nothing_for_the_garbage_collector(exported):
    """The command line seldom collects, so a cycle would keep every batch's arrays."""
    export = ner.load(exported("crf")[1])
    export.tag(TEXT)
    gc.collect()
    gc.disable()
    try:
        list(export.tag_many(TEXTS))
        assert gc.collect() == 0
    finally:
        gc.enable()


def test_a_pickle_needs_no_folder(exported, tmp_path):
    copy = shutil.copytree(exported("bilstm-crf")[1], tmp_path / "copy")
    export = ner.load(copy)
    expected = export.tag(TEXT)
    shutil.rmtree(copy, ignore_errors=True)
    assert pickle.loads(pickle.dumps(export)).tag(TEXT) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="forks, and counts threads in /proc")
def test_it_keeps_to_its_threads_and_survives_a_fork(exported):
    folder = exported("bert")[1]
    taggers, started = [ner.load(folder, threads=n) for n in (1, 1, 3)], []
    for tagger in taggers:
        before = {*Path("/proc/self/task").iterdir()}
        expected = tagger.tag_tokens([TEXT.split()])
        started.append(len({*Path("/proc/self/task").iterdir()} - before))
    assert started[1:] == [0, 2]
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(tagger.tag_tokens([TEXT.split()]) != expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize("name", ["bert", "every-feature", "transformer"])
def test_in_int8_a_text_gets_one_answer_in_any_batch(exported, name):
    (tagger, folder), dev = exported(name, int8=True), ner.read(DEV)
    export, texts = ner.load(folder), [" ".join(sentence.tokens) for sentence in dev[:30]] + TEXTS
    assert_same_entities(export.tag_many(texts), map(export.tag, texts), tolerance=1e-6)
    assert export.tag_tokens([[]]) == [[]]
    assert any(weights.dtype == np.int8 for weights in export.weights().values())
    found, expected = (np.vstack(each.probabilities(dev)) for each in (export, tagger))
    assert 0 < np.abs(found - expected).mean() < 0.003


def test_the_runtime_fuses_a_transformers_small_steps(exported, tmp_path):
    import onnx
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "fused.onnx")
    onnxruntime.InferenceSession(exported("bert", int8=True)[1] / "model.onnx", options)
    graph = onnx.load(tmp_path / "fused.onnx", load_external_data=False).graph
    kinds = [node.op_type for body in with_bodies(graph) for node in body.node]
    assert "BiasGelu" in kinds and "Sqrt" not in kinds
    assert (kinds.count("MatMulIntegerToFloat"), kinds.count("QuantizeLinear")) == (12, 8)


def test_int8_prints_its_cost_on_the_runs_dev_data(tmp_path, cli):
    f1 = json.loads(cli("evaluate", "-m", STORED / "window", "-d", DEV, "--json").out)["f1"]
    result = cli("export", "-m", STORED / "window", tmp_path, "--int8")
    after = json.loads(cli("evaluate", "-m", tmp_path, "-d", DEV, "--json").out)["f1"]
    assert f"F1 on dev.conll goes from {100 * f1:.2f} to {100 * after:.2f}" in result.err
    assert {path.name for path in tmp_path.iterdir()} == set(FILES)


def test_an_unfaithful_conversion_is_refused_and_replaces_nothing(exported, tmp_path, monkeypatch):
    tagger, folder = exported("crf")
    out, predict = shutil.copytree(folder, tmp_path / "out"), OnnxRunner.predict_on_batch

    def with_paths_reversed(*arguments):
        path, *others = predict(*arguments)
        return [path[:, ::-1], *others]

    monkeypatch.setattr(OnnxRunner, "predict_on_batch", with_paths_reversed)
    before = {path: path.stat().st_mtime_ns for path in out.iterdir()}
    with pytest.raises(ner.ModelError, match="does not convert faithfully: its path differs"):
        ner.export(tagger, out, force=True)
    assert {path: path.stat().st_mtime_ns for path in out.iterdir()} == before


def test_an_operation_that_onnx_lacks_is_named(exported, tmp_path, monkeypatch):
    tagger = exported("window")[0]
    monkeypatch.setattr(tf.nn, "relu", tf.math.digamma)
    with pytest.raises(ner.ModelError, match=r"does not convert .*Digamma"):
        ner.export(tagger, tmp_path / "out")
    assert not any(tmp_path.iterdir())


def test_force_replaces_an_export_and_nothing_else(exported, tmp_path, cli):
    out = shutil.copytree(exported("crf")[1], tmp_path / "out")
    run = shutil.copytree(STORED / "hmm", tmp_path / "run")
    assert "pass --force" in cli("export", "-m", run, out).err
    assert "which is no export's" in cli("export", "-m", run, run, "--force").err
    assert "is a file" in cli("export", "-m", run, run / "config.json", "--force").err
    assert "already exported" in cli("export", "-m", out, tmp_path / "again").err
    old = ner.load(out)
    assert cli("export", "-m", run, out, "--force").status == 0
    for verb in (["weights"], ["evaluate", "-d", DEV, "--json"]):
        assert cli(*verb, "-m", out).out == cli(*verb, "-m", run).out != ""
    assert_same_entities([old.tag(TEXT)], [exported("crf")[0].tag(TEXT)])
    (out / "notes.txt").write_text("mine")
    assert "holds notes.txt" in cli("export", "-m", run, out, "--force").err


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_named(exported, tmp_path, name):
    path = shutil.copytree(exported("window")[1], tmp_path / "copy") / name
    content = path.read_bytes()
    for damaged in (content[:-9] + b"\x01" + content[-8:], b""):
        path.write_bytes(damaged)
        with pytest.raises(ner.ModelError, match=f"{name} is missing or damaged"):
            ner.load(path.parent)


def test_term_lists_columns_tag_pairs_and_no_constraints_come_along(tmp_path, cli):
    data, terms = tmp_path / "data.conll", tmp_path / "terms.txt"
    data.write_text("Ada NNP B-PER\nsaw VBD O\nOslo NNP B-LOC\n\nin IN O\nRome NNP B-LOC\n\n" * 5)
    terms.write_text("Oslo\tLOC\n")
    settings = {"preset": "crf", "constraints": False, "epochs": 1, "verbose": False}
    settings |= {"templates": ["lower[0]", "tag[-1]+lower[0]"]}
    run = tmp_path / "run"
    ner.train(data, gazetteer=terms, feature_column="2", model_path=run, **settings)
    assert cli("export", "-m", run, tmp_path / "out").status == 0
    found, expected = (cli("tag", "-m", model, "-d", data) for model in (tmp_path / "out", run))
    assert found.out == expected.out != ""
