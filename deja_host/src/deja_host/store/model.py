"""What a segment is made of."""

from typing import TYPE_CHECKING

from attrs import frozen
from deja_hookspecs import Role, Session

if TYPE_CHECKING:
    import pyarrow as pa

#: The version of all that a segment derives from its records. Raise it with any change to terms, stances
#: or derived tables: older segments are then rewritten from their records.
DERIVATION = 8
#: Each is a view over the tables of that name in all segments.
DERIVED_TABLES = ("summaries", "vocabulary", "postings", "sieve", "runs", "errors", "touches", "masks")

SPEECH_ROLES = (Role.USER.value, Role.ASSISTANT.value)
#: Most of a history's bytes. They are compressed harder, and indexed by span and not by record.
BULKY_ROLES = (Role.TOOL_OUTPUT.value, Role.EDIT.value)

#: Stands where the middle of an overlong text was left out.
CUT_MARK = "\n[… cut by deja …]\n"
#: Frames all that deja hands to an agent, so that it is known again in that agent's transcript.
RECALL_TAG = "deja-recall"

#: A span with this start replaces a whole session. Turns that their source has dropped have negative
#: positions, so a span that starts at 0 leaves them alone.
EVERYTHING = -(1 << 31)


@frozen
class Span:
    """Consecutive records of one session. They replace those of earlier spans from `start` on."""

    harness: str
    source: str
    session: Session
    #: None for facts about a session that another source holds.
    start: int | None
    records: pa.RecordBatch
    #: Evidence of the repository that the session worked in.
    clues: frozenset[str] = frozenset()


@frozen
class SourceState:
    """How far a source has been read."""

    harness: str
    source: str
    path: str
    stamp: str
    #: The plugin version and the settings that it was read with.
    reader: str
    #: These two are JSON.
    cursor: str = "null"
    skipped: str = "{}"
    error: str = ""
    read_at: int = 0
