"""Every example in the manual runs, page by page, in an empty folder."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [
        (kind, text)
        for kind, text in blocks
        if kind in ("python", "console") or text.startswith("# file: ")
    ]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page)], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "manual"}
    for kind, text in examples(page):
        if text.startswith("# file: "):
            heading, content = text.split("\n", 1)
            Path(heading.removeprefix("# file: ").strip()).write_text(content, encoding="utf-8")
        elif kind == "python":
            exec(compile(text, page.name, "exec"), namespace)
        else:
            for line in re.findall(r"^\$ matscout (.*)", text.replace("\\\n", " "), re.M):
                command(*shlex.split(line, comments=True))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
