import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import pytest

from ner.studies.datasets import DATASETS, checksum

HELLO = "ce013625030ba8dba906f756967f9e9ca394464a"  # what git makes of "hello\n"


@pytest.fixture
def site(tmp_path, monkeypatch, cli):
    """A server on loopback that holds a two-file stand-in for `wnut17`."""
    dataset = replace(DATASETS["wnut17"], checksums={"a": HELLO, "b": HELLO})
    monkeypatch.setitem(DATASETS, "wnut17", dataset)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    served = tmp_path / "site" / dataset.folder
    served.mkdir(parents=True)
    for name in dataset.checksums:
        (served / name).write_bytes(b"hello\n")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}"
        run = partial(cli, "download", "wnut17", "--data-dir", tmp_path / "data", "--mirror", url)
        yield SimpleNamespace(download=run, served=served, folder=tmp_path / "data/wnut17")
        server.shutdown()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_fetches_once_with_progress_terms_and_credit(site):
    result = site.download()
    assert (result.status, result.out) == (0, f"{site.folder}\n")
    assert contents(site.folder) == contents(site.served)
    assert all(part in result.err for part in ["100%", "CC BY 4.0", "Derczynski"])
    again = site.download()
    assert again.status == 0
    assert "GET" in result.err
    assert "GET" not in again.err


def test_files_in_folders_of_their_own(site, monkeypatch):
    monkeypatch.setitem(DATASETS, "wnut17", replace(DATASETS["wnut17"], checksums={"ai/a": HELLO}))
    (site.served / "ai").mkdir()
    (site.served / "a").rename(site.served / "ai/a")
    assert site.download().status == 0
    assert (site.folder / "ai/a").read_bytes() == b"hello\n"


def test_a_wrong_file_is_not_kept_and_a_second_try_goes_on(site):
    (site.served / "b").write_bytes(b"hullo\n")
    result = site.download()
    assert result.status == 1
    assert "wrong checksum" in result.err.splitlines()[-1]
    assert contents(site.folder) == {"a": b"hello\n"}
    (site.served / "b").write_bytes(b"hello\n")
    assert site.download().status == 0


def test_a_failed_request_names_the_address(site):
    (site.served / "a").unlink()
    result = site.download()
    assert result.status == 1
    assert result.err.splitlines()[-1].startswith("error: cannot fetch http://127.0.0.1")
    assert contents(site.folder) == {}


def test_an_edited_file_is_never_overwritten(site):
    site.folder.mkdir(parents=True)
    (site.folder / "a").write_bytes(b"my corrections")
    result = site.download()
    assert result.status == 1
    assert "differs from the published file" in result.err
    assert contents(site.folder) == {"a": b"my corrections"}


@pytest.mark.parametrize("name", DATASETS)
def test_checksums_are_those_of_the_real_corpora(real_data, name):
    dataset = DATASETS[name]
    corpora = dataset.checksums.keys() - {"vocab.txt", "wordVectors.txt"}
    assert {dataset.train, dataset.dev, dataset.test} <= corpora
    for filename in corpora:
        assert checksum(real_data / name / filename) == dataset.checksums[filename]
