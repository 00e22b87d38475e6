"""This list of the benchmarks."""

from __future__ import annotations

import ast
from pathlib import Path

from measuring import table
from run import FOLDER, benchmarks


def main(data: Path) -> str:
    pages = {p.name: p.read_text(encoding="utf-8") for p in sorted(FOLDER.parent.glob("docs/*.md"))}
    rows = []
    for name in benchmarks():
        source = ast.parse((FOLDER / f"{name}.py").read_text(encoding="utf-8"))
        about = " ".join((ast.get_docstring(source) or "").partition("\n\n")[0].split())
        links = [f"[{page}]({page})" for page, text in pages.items() if f"<!-- {name} -->" in text]
        rows.append({"Name": f"`{name}`", "Measures": about, "Figures in": ", ".join(links)})
    return table([row for row in rows if row["Name"] != "`contents`"])
