import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pandas as pd
import pooch
import pytest

from matscout import MatscoutError, datasets
from matscout.chemistry.compositions import read_formulas

CONTENT = b"x,y\n1,2\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The library's file on a loopback server, with a cache of its own."""
    published = tmp_path / "server" / "library.csv"
    published.parent.mkdir()
    published.write_bytes(CONTENT)
    server = HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=published.parent)
    )
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    url = f"http://127.0.0.1:{server.server_port}/library.csv"
    source = datasets.Source(url, hashlib.sha256(CONTENT).hexdigest(), "Made up.")
    monkeypatch.setattr(datasets, "SOURCES", {"library": source})
    monkeypatch.setattr(pooch, "os_cache", lambda _: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield published
    server.shutdown()
    server.server_close()


def test_a_file_is_downloaded_once(served, tmp_path):
    assert datasets.library() == tmp_path / "cache/library.csv"
    served.unlink()
    assert datasets.library().read_bytes() == CONTENT


def test_a_damaged_cache_is_renewed(served):
    datasets.library().write_bytes(b"x")
    assert datasets.library().read_bytes() == CONTENT


def test_an_altered_download_is_not_kept(served, tmp_path):
    served.write_bytes(b"<html>Log in to the guest network</html>")
    with pytest.raises(MatscoutError, match="altered"):
        datasets.library()
    assert not list((tmp_path / "cache").iterdir())


def test_without_the_server_it_says_which_file_to_put_where(served, tmp_path):
    served.unlink()
    with pytest.raises(MatscoutError, match=r"get http://127.*library\.csv\nand put it in .*mine"):
        datasets.library(tmp_path / "mine")
    (tmp_path / "mine/library.csv").write_bytes(CONTENT)
    assert datasets.library(tmp_path / "mine").read_bytes() == CONTENT


def test_the_users_own_file_is_never_replaced(served, tmp_path):
    (tmp_path / "library.csv").write_bytes(b"edited")
    served.unlink()
    with pytest.raises(MatscoutError, match="checksum"):
        datasets.library(tmp_path)
    assert (tmp_path / "library.csv").read_bytes() == b"edited"


def test_the_papers_files_become_formulas(shared_data):
    tables = datasets.perovskites(shared_data)
    for ours, name, initial in zip(tables, ("formability", "curie"), (167, 117), strict=True):
        restated = pd.read_csv(shared_data / f"synthesis/perovskite_{name}.csv")
        assert ours.initial.sum() == initial
        assert (
            read_formulas(ours.formula).identities() == read_formulas(restated.formula).identities()
        )
        assert ours.iloc[:, 1].tolist() == restated.iloc[:, 2].tolist()
