"""Writing files that only their owner can read, and that a crash leaves whole."""

import os
import tempfile
from pathlib import Path


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        if folder.parent != folder:
            make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def replace_file(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Put `content` at `path` in one step. A symbolic link stays, and its target changes."""
    path = path.resolve()
    make_folder(path.parent)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".draft")
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        os.chmod(draft, mode)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def append_line(path: Path, line: bytes) -> None:
    """Add a line in one write, after ending a last line that an editor or a crash left open."""
    make_folder(path.parent)
    with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.seek(max(0, file.tell() - 1))
        file.write((b"" if file.read(1) in (b"", b"\n") else b"\n") + line + b"\n")
