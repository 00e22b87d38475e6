"""A full disk, a read-only folder and a damaged file: a plain message, and nothing lost."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys

import pytest

import matscout
from matscout import MatscoutError

STUDY = 'methods = ["auto"]\nbudget = 3\n[[library]]\nsimulate = "smooth"\ngrid = "disc:50:10"\n'
LONG_NOTE = "n" * 9000


# Several commands in one process, since starting one costs more than any of them.
COMMANDS = """
import contextlib, io, json, sys
from matscout.cli import main
answers = []
for sys.argv[1:] in json.load(sys.stdin):
    said = io.StringIO()
    with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
        try:
            main()
        except SystemExit as stop:
            answers.append([stop.code, said.getvalue()])
print(json.dumps(answers))
"""


def run(folder, commands, launcher=(), before=""):
    """Each command's exit status and output. A traceback in any of them fails the test."""
    python = [*launcher, sys.executable, "-B", "-c", before + COMMANDS]
    return json.loads(
        subprocess.check_output(python, cwd=folder, input=json.dumps(commands), text=True)
    )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture
def campaign(new_campaign):
    campaign = new_campaign()
    for area in (1, 10, 45, 91, 100):
        campaign.tell(area, area / 10)
    return campaign


@pytest.mark.parametrize("kind", ["map", "discover"])
def test_a_full_disk_loses_nothing_and_work_goes_on_once_there_is_room(
    new_campaign, monkeypatch, kind
):
    campaign = new_campaign(kind)
    campaign.tell(1, 0.5)
    connect = sqlite3.connect

    def without_room(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA max_page_count = 1")  # raised to the file's present size
        return database

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", without_room)
        with pytest.raises(MatscoutError, match=r"lab\.scout was not changed.*disk is full"):
            campaign.tell(2, 0.6, note=LONG_NOTE)
        assert campaign.predict()["measured"].sum() == 1
    assert campaign.tell(2, 0.6, note=LONG_NOTE) == 2
    assert [entry.key for entry in matscout.open(campaign.path).entries()] == [1, 2]


WRITERS = {
    "lab.scout": ["tell", "lab.scout", "2", "0.6", "--note", LONG_NOTE],
    "new.scout": ["map", "new", "new.scout", "--grid", "wafer342"],
    "sheet.csv": ["ask", "lab.scout", "-n", "20", "-o", "sheet.csv"],
    "map.csv": ["export", "lab.scout", "-o", "map.csv"],
    "map.xlsx": ["export", "lab.scout", "-o", "map.xlsx"],
    "old.html": ["report", "lab.scout", "-o", "old.html"],
    "study-results": ["study", "study.toml", "--jobs", "1"],
}


def check_that_only_reading_works(folder, **conditions):
    before = contents(folder)
    *refusals, (status, said) = run(folder, [*WRITERS.values(), ["ask", "lab.scout"]], **conditions)
    assert status == 0, said
    for file, (status, said) in zip(WRITERS, refusals, strict=True):
        assert status == 2 and file in " ".join(said.splitlines()[-2:]), (file, said)
    assert contents(folder) == before


@pytest.fixture
def folder(campaign, tmp_path):
    (tmp_path / "study.toml").write_text(STUDY, encoding="utf-8")
    (tmp_path / "old.html").write_text("last week's report", encoding="utf-8")
    return tmp_path


def test_commands_out_of_room_name_their_file_and_leave_no_half_of_it(folder):
    pytest.importorskip("resource")
    check_that_only_reading_works(
        folder, before="from resource import *; setrlimit(RLIMIT_FSIZE, (100, 100))"
    )


@pytest.fixture
def unprivileged():
    """Root writes anywhere, unless it is started without the capability to."""
    if not hasattr(os, "geteuid") or os.geteuid():
        return []
    launcher = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    if not shutil.which("setpriv") or subprocess.run([*launcher, "true"]).returncode:
        pytest.skip("root cannot be made to respect permissions here")
    return launcher


@pytest.fixture
def read_only_folder(folder):
    if sys.platform == "win32":
        pytest.skip("Windows ignores a folder's read-only flag")
    (folder / "old.html").chmod(0o444)
    folder.chmod(0o555)
    yield folder
    folder.chmod(0o755)


def test_commands_in_a_read_only_folder_name_their_file(read_only_folder, unprivileged):
    check_that_only_reading_works(read_only_folder, launcher=unprivileged)


def test_the_command_names_a_file_that_is_read_only_or_cut_short(campaign, tmp_path, unprivileged):
    campaign.path.chmod(0o444)
    (tmp_path / "cut.scout").write_bytes(campaign.path.read_bytes()[:5000])
    commands = [["tell", "lab.scout", "2", "0.6"], ["status", "cut.scout"]]
    read_only, cut = run(tmp_path, commands, unprivileged)
    assert read_only[0] == 2 and "lab.scout" in read_only[1] and "read-only" in read_only[1]
    assert cut[0] == 2 and "cut.scout is damaged or cut short" in cut[1]


@pytest.mark.parametrize("kind", ["map", "discover"])
def test_a_file_cut_short_anywhere_is_refused_and_left_alone(new_campaign, tmp_path, kind):
    campaign = new_campaign(kind)
    with campaign.batch():
        for key in range(1, 101):
            campaign.tell(key, key / 10, note="n" * 100)
    whole, cut = campaign.path.read_bytes(), tmp_path / "cut.scout"
    ends = {1, 15, 16, 99, 100, len(whole) - 1, *range(0, len(whole), 512)}
    for end in sorted(ends):
        cut.write_bytes(whole[:end])
        with pytest.raises(MatscoutError, match=r"cut\.scout is (damaged|empty|not a Matscout)"):
            matscout.open(cut)
        assert cut.read_bytes() == whole[:end]


def test_a_file_cut_short_while_it_is_open_is_not_written_to(campaign):
    cut = campaign.path.read_bytes()[:-4000]
    campaign.path.write_bytes(cut)
    with pytest.raises(MatscoutError, match="damaged"):
        campaign.tell(2, 0.6)
    assert campaign.path.read_bytes() == cut
