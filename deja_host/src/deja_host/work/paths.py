"""Recorded paths, which may come from any system and from any checkout of a project."""

import os
import re

from deja_host.store.session import SessionInfo

# A harness logs an edit a moment before the file system does.
_SLACK = 60_000
_MOST_FILES = 200
_INNER_CHECKOUT = re.compile(r"(?:\.[\w-]+/worktrees|\.worktrees?|\.trees|\.wt)/[^/]+/")


def slashed(path: str) -> str:
    return path.replace("\\", "/")


def file_name(path: str) -> str:
    return slashed(path).rpartition("/")[2]


def within(path: str, cwd: str | None, root: str | None) -> str:
    """The path from the top of its checkout, or the whole of it if it lies elsewhere."""
    plain = slashed(path)
    # A worktree is often named after a branch, slashes and all, so only `cwd` tells where its name ends.
    in_worktree = cwd and _INNER_CHECKOUT.search(slashed(cwd) + "/")
    for folder in filter(None, (cwd, root) if in_worktree else (root, cwd)):
        if plain.startswith(top := slashed(folder).rstrip("/") + "/"):
            inner = _INNER_CHECKOUT.match(plain, len(top))
            return plain[inner.end() if inner else len(top) :]
    return path


def changed_since(path: str, session: SessionInfo) -> bool:
    """From `stat` alone. Nothing is known of a file outside the project, or in a checkout that is gone."""
    if not (session.updated and session.cwd) or within(path, session.cwd, session.root) == path:
        return False
    try:
        return os.stat(path).st_mtime * 1000 > session.updated + _SLACK
    except FileNotFoundError:
        return os.path.isdir(session.cwd)
    except OSError, ValueError:
        return False


def moved_count(session: SessionInfo) -> int:
    """How many of the files that it edited have changed or gone since it ended."""
    return sum(changed_since(path, session) for path in session.touched[:_MOST_FILES])
