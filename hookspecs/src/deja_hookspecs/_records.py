"""What `parse` yields: session facts, records in one Arrow schema, and a checkpoint."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from functools import cache
from typing import TYPE_CHECKING, Any

from attrs import define, field, frozen

if TYPE_CHECKING:
    import pyarrow as pa

#: Anything that JSON can hold. It is stored as it is, so it must hold no transcript text.
type Cursor = Mapping[str, Any]

#: The `tool` of a summary record that marks a compaction.
COMPACTION = "compaction"

#: The `start` of a batch that has no records and brings only facts.
FACTS_ONLY = -1


class Role(StrEnum):
    USER = "user"
    ASSISTANT = "assistant"
    SUMMARY = "summary"
    COMMAND = "command"
    TOOL_OUTPUT = "tool-output"
    FILES = "files"
    EDIT = "edit"


class Relation(StrEnum):
    SUBAGENT = "subagent"
    FORK = "fork"
    CONTINUATION = "continuation"


@cache
def record_schema() -> pa.Schema:
    """The one schema of all records. It is a function because importing pyarrow is slow."""
    import pyarrow as pa

    fields: list[pa.Field[Any]] = [
        # Counts from 0 in each session, and is the record's identity there.
        pa.field("position", pa.int32(), nullable=False),
        pa.field("role", pa.string(), nullable=False),
        # For `files` the path; for `edit` the text that was replaced.
        pa.field("text", pa.string(), nullable=False),
        # UTC.
        pa.field("time", pa.timestamp("ms")),
        # Shared by a call's records and its output.
        pa.field("call_id", pa.string()),
        pa.field("tool", pa.string()),
        pa.field("exit_code", pa.int64()),
        # Null while the outcome is unknown. An edit applied when this is false.
        pa.field("failed", pa.bool_()),
        pa.field("path", pa.string()),
        pa.field("new_text", pa.string()),
    ]
    return pa.schema(fields)


@cache
def _record_type() -> pa.StructType:
    import pyarrow as pa

    return pa.struct(list(record_schema()))


def record_batch(rows: Sequence[Sequence[Any]]) -> pa.RecordBatch:
    """A batch from rows whose values follow `record_schema`, with times in epoch milliseconds."""
    import pyarrow as pa

    # One conversion for all columns, because each has a fixed cost.
    records: Any = pa.array(list(map(tuple, rows)), _record_type())
    return pa.RecordBatch.from_struct_array(records)


@define
class Session:
    """What is known of a session so far. None means unknown, and leaves a stored fact as it is."""

    id: str
    #: The folder that the session started in.
    cwd: str | None = None
    #: Only a title that the harness or the user gave. The host falls back on the first prompt.
    title: str | None = None
    branch: str | None = None
    model: str | None = None
    #: The id of the session, in the same harness, that this one came from.
    parent: str | None = None
    relation: Relation | None = None
    #: A subagent's name or type.
    agent: str | None = None
    #: The repository's top folder and its remote URL, where the harness records them.
    repository: str | None = None
    remote: str | None = None
    #: A name for the project when there is no `cwd`.
    project_hint: str | None = None
    #: Epoch milliseconds, for sessions whose records have no times.
    started: int | None = None
    updated: int | None = None


@frozen
class SessionBatch:
    """A session's records from position `start` on. They replace any that were yielded or stored there.

    So a reader appends by starting where it left off, and replaces a session by starting at 0.

    A batch with no records and `start=FACTS_ONLY` is for facts that lie apart from the transcript, such as
    an index of titles. They apply to the harness's session with that id, whichever source it came from,
    and are ignored if there is none.
    """

    session: Session
    records: pa.RecordBatch
    start: int = 0


@frozen
class Checkpoint:
    """The end of a parse."""

    #: Handed to the next `parse` of this source. With None, that reads the source whole.
    cursor: Cursor | None = None
    #: For the whole source: how many lines or rows could not be used, by reason.
    skipped: Mapping[str, int] = field(factory=dict)
