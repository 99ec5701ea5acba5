"""Collect the clues to a session's project while it is indexed."""

from typing import TYPE_CHECKING

from ._clues import Kind
from ._disk import look_at
from ._paths import fold, is_home
from ._printed import printed_clues
from ._remotes import remote_name

if TYPE_CHECKING:
    import pyarrow as pa
    from deja_hookspecs import Session


def gather(session: Session, records: pa.RecordBatch) -> frozenset[str]:
    """The clues in one batch of redacted records, in the session's facts and on the disk."""
    cwd, top = session.cwd or "", session.repository or ""
    sight = look_at(cwd)
    clues = set(sight.clues)
    if session.project_hint and not cwd:
        clues.add(Kind.HINT.clue(session.project_hint))
    # Below a home that is a repository, whatever git says is about the dotfiles.
    if top and top != cwd and (is_home(fold(top)) or top == sight.home):
        return frozenset(clues)
    if top:
        clues.add(Kind.TOP.clue(top))
    # Some harnesses write "HEAD" outside any repository.
    if not sight.present and sight.dotfiles is None and session.branch not in (None, "", "HEAD"):
        clues.add(Kind.VERSIONED.clue())
    if remote := remote_name(session.remote or ""):
        clues.add(Kind.REMOTE.clue(remote))
    elif cwd and (not sight.present or _predates(records, sight.born)):
        clues.update(printed_clues(cwd, records))
    if sight.dotfiles:
        clues -= {Kind.REMOTE.clue(sight.dotfiles), Kind.PRINTED.clue(sight.dotfiles)}
    return frozenset(clues)


def _predates(records: pa.RecordBatch, born: int) -> bool:
    """Whether the records are older than the repository now in their folder, which may be another one."""
    if not born or not records.num_rows:
        return False
    time: int | None = records.column("time")[0].value
    return time is not None and time * 1000 < born
