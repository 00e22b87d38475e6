"""Install Matscout into .venv beside this file, then run the demo, the tests or the linters.

Needs nothing but Python 3.11 or newer:  python bootstrap.py demo|test|lint [arguments]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
SCRIPTS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")

# For each task: the extras that it needs, and the modules that it runs.
TASKS = {
    "demo": ("", [["matscout", "demo"]]),
    "test": ("[test]", [["pytest", "-q", "-n", "auto", "--dist", "worksteal"]]),
    "lint": ("[test,lint]", [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]]),
}


def run_module(*arguments: str) -> None:
    if status := subprocess.call([SCRIPTS / "python", "-m", *arguments], cwd=ROOT):
        sys.exit(status)


def main(task: str = "", *arguments: str) -> None:
    if task not in TASKS or sys.version_info < (3, 11):
        sys.exit(__doc__)
    extras, commands = TASKS[task]
    if not any(SCRIPTS.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True)
    print(f"Installing into {ENVIRONMENT}; the first time takes a few minutes.", flush=True)
    run_module("pip", "install", "--quiet", "--editable", f".{extras}")
    for command in commands:
        run_module(*command, *arguments)
    print(f"The command is {SCRIPTS / 'matscout'}")


if __name__ == "__main__":
    main(*sys.argv[1:])
