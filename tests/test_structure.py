import ast
import subprocess
import sys
from pathlib import Path

import matscout

SOURCE = Path(matscout.__file__).parent
LAYERS = [
    {"errors", "version"},
    {"models", "chemistry", "store"},
    {"mapping", "discovery"},
    {"stand", "views", "files", "studies"},
    {"cli", "web", "__init__", "__main__"},
]
HEIGHT = {name: height for height, layer in enumerate(LAYERS) for name in layer}


def test_imports_run_one_way():
    upward = []
    for file in SOURCE.rglob("*.py"):
        home = file.relative_to(SOURCE).with_suffix("").parts[0]
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            modules = [node.module or ""] if isinstance(node, ast.ImportFrom) else []
            modules += [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            for package, *inner in (module.split(".") for module in modules):
                if package == "matscout" and HEIGHT[(inner or ["__init__"])[0]] > HEIGHT[home]:
                    upward.append(f"{file.name}:{node.lineno}")
    assert upward == []


def test_help_imports_no_numerical_library():
    run = [sys.executable, "-X", "importtime", "-m", "matscout", "--help"]
    imported = subprocess.run(run, capture_output=True, encoding="utf-8", check=True).stderr
    names = {line.split("|")[-1].strip() for line in imported.splitlines()}
    assert "typer" in names
    assert not names & {"numpy", "pandas", "scipy", "sklearn", "plotly", "pymatgen"}


def test_every_public_name_loads():
    assert all(getattr(matscout, name) is not None for name in matscout.__all__)
