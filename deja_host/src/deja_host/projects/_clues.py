"""What is stored about a session's project. Stores keep these strings for good, so their form is fixed."""

from enum import StrEnum
from typing import NamedTuple

import orjson
from attrs import frozen


@frozen(cache_hash=True)
class Evidence:
    """A session's folder, and all that `gather` returned for the session."""

    cwd: str
    clues: frozenset[str] = frozenset()


class Kind(StrEnum):
    #: The `Checkout` that held the folder.
    CHECKOUT = "checkout"
    #: The `Checkout` above a folder that was gone, or the one whose worktree it seems to have been.
    NEARBY = "nearby"
    #: The top folder and the remote that the harness recorded.
    TOP = "top"
    REMOTE = "remote"
    #: A remote that git printed in the session.
    PRINTED = "printed"
    #: The folders of a main work tree and of one linked to it, on two lines.
    WORKTREE = "worktree"
    HINT = "hint"
    #: These have no value. The folder was in some repository; was the user's home; was left by the shell.
    VERSIONED = "versioned"
    HOME = "home"
    LEFT = "left"

    def clue(self, value: str = "") -> str:
        return f"{self}:{value}"


class Checkout(NamedTuple):
    """A repository as it was seen on disk."""

    #: When it was made, or 0. This tells it from another that later takes its folder.
    born: int
    top: str
    #: The top of the main work tree, which linked worktrees share.
    main: str
    origin: str
    #: The remote that it was cloned from, if that is no longer its origin.
    former: str

    def encode(self) -> str:
        return orjson.dumps(tuple(self)).decode()

    @classmethod
    def decode(cls, text: str) -> Checkout:
        return cls(*orjson.loads(text))
