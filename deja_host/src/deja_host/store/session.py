"""Sessions and messages as the faces get them. Times are epoch milliseconds."""

from collections.abc import Sequence

from attrs import frozen

from .database import Database

#: The origins of sessions. One is imported when its source starts with "imported:<machine>/".
LOCAL, IMPORTED = "local", "imported"


@frozen
class Message:
    position: int
    role: str
    text: str
    time: int | None = None
    tool: str | None = None
    exit_code: int | None = None
    failed: bool | None = None
    path: str | None = None
    new_text: str | None = None


@frozen
class SessionInfo:
    #: Its key in the catalog's tables, until the store next changes.
    session: int
    harness: str
    id: str
    #: The id in its harness. It differs from `id` where two sessions collide.
    native_id: str
    title: str
    #: The title was given, and is not just the first prompt.
    named: bool
    project: str
    project_id: str
    root: str | None
    cwd: str | None
    #: Its source.
    path: str | None
    branch: str | None
    model: str | None
    parent: str | None
    relation: str | None
    agent: str | None
    started: int | None
    updated: int | None
    records: int
    turns: int
    gave_up: bool
    touched: list[str]
    reused: int
    lifecycle: str | None
    lifecycle_note: str | None
    lifecycle_at: int | None
    #: "local" or "imported:<machine>".
    origin: str = LOCAL

    @property
    def machine(self) -> str:
        """Where it was imported from; empty for a local session."""
        return self.origin.partition(":")[2]

    @property
    def name(self) -> str:
        return f"{self.harness}:{self.id}"


def describe(database: Database, sessions: Sequence[int]) -> list[SessionInfo]:
    """These sessions, in the order given. The gate must have been applied."""
    rows = database.rows("store/describe", sessions=list(sessions)) if sessions else []
    found = {row["session"]: SessionInfo(**row) for row in rows if row.pop("shown")}
    return [found[session] for session in sessions if session in found]
