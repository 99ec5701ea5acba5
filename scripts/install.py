"""Set up .venv for development, from nothing but Python and pip.

It only adds or updates packages, unless .venv has another Python than `.python-version` names.
"""

import sys

# Its job is to fetch the right Python, and `deja update` runs it with the one that it is to replace.
if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("deja needs Python 3.14, and this is " + sys.version.split()[0])

import hashlib
import os
import subprocess
import tempfile
import tomllib
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
SUFFIX = ".exe" if os.name == "nt" else ""
PYTHON, UV = BIN / f"python{SUFFIX}", BIN / f"uv{SUFFIX}"
PINNED = ("--quiet", "--constraint", "constraints.txt")


def install(*, tools: bool) -> None:
    """Install every member, editable and pinned. With `tools`, add what the checks and tests need."""
    workspace = ROOT / "pyproject.toml"
    patterns = tomllib.loads(workspace.read_text("utf-8-sig"))["tool"]["uv"]["workspace"]["members"]
    members = sorted(file for pattern in patterns for file in ROOT.glob(f"{pattern}/pyproject.toml"))
    pins = (ROOT / "constraints.txt", ROOT / ".python-version")
    inputs = (bytes(file) + file.read_bytes() for file in (workspace, *pins, *members))
    state = hashlib.sha256(b"".join(inputs)).hexdigest()
    stamp = VENV / "deja-installed"
    done = stamp.read_text() if stamp.exists() and PYTHON.exists() else ""
    if done == f"{state} tools" or (done == state and not tools):
        return

    print(f"Installing deja into {VENV}", file=sys.stderr)
    _use_pips_index()
    if not (UV.exists() and _has_pinned_python()):
        _create()
    wanted = [word for member in members for word in ("--editable", str(member.parent.relative_to(ROOT)))]
    if tools:
        wanted += ["--group", "dev"]
    _step(UV, "pip", "install", "--python", PYTHON, *PINNED, *wanted)
    stamp.write_text(f"{state} tools" if tools else state)


def run(program: Path, *arguments: str) -> NoReturn:
    """Become a program of the environment."""
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    if os.name == "nt":
        sys.exit(subprocess.call([program, *arguments]))
    os.execv(program, [str(program), *arguments])


def _has_pinned_python() -> bool:
    pinned = f"Python {(ROOT / '.python-version').read_text('utf-8-sig').strip()}."
    return PYTHON.exists() and subprocess.check_output([PYTHON, "-V"], text=True).startswith(pinned)


def _create() -> None:
    """Make .venv, with uv in it. uv finds the pinned Python on this machine, or else downloads it."""
    with tempfile.TemporaryDirectory() as folder:
        _step(
            sys.executable,
            "-m",
            "pip",
            "install",
            "--root-user-action=ignore",
            "--target",
            folder,
            *PINNED,
            "uv",
        )
        uv = Path(folder, "bin", UV.name)
        _step(uv, "venv", "--quiet", "--clear", VENV)
        _step(uv, "pip", "install", "--python", PYTHON, *PINNED, "uv")


def _use_pips_index() -> None:
    """Point uv, which does not read pip's settings, at the index that pip is set to use."""
    listed = subprocess.run([sys.executable, "-m", "pip", "config", "list"], capture_output=True, check=False)
    settings = dict(line.split("=", 1) for line in listed.stdout.decode().splitlines() if "=" in line)
    for scope in (":env:", "install", "global"):
        if url := settings.get(f"{scope}.index-url"):
            os.environ.setdefault("UV_DEFAULT_INDEX", url.strip("'"))


def _step(*command: str | Path) -> None:
    # Stdout belongs to the program that runs afterwards.
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
        sys.exit(f"Set-up failed at: {' '.join(map(str, command))}")


if __name__ == "__main__":
    install(tools=True)
