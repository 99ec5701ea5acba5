"""Making spans fit to store: no secrets, no terminal codes, none of deja's own output, and a bounded size."""

from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from attrs import evolve
from deja_hookspecs import Role, Session, record_schema, without_tags

from deja_host.discover.sources import storable
from deja_host.redact import Redactor
from deja_host.store.columns import holds, is_in
from deja_host.store.model import CUT_MARK, RECALL_TAG, Span
from deja_host.text.terminal import ESCAPE_SEQUENCE

MAX_TEXT_BYTES = 64 << 10
#: A replaced span is kept so that it can be given back, and part of one is of little use.
MAX_EDIT_BYTES = 1 << 20

_MAX_FACT_CHARACTERS = 1000
_OWN_COMMAND = r"^(?:cd [^;&|\n]+&& *)?(?:\S*/)?deja [^;&\n]*(?:2>&1[^;&\n]*)?$"


def clean(spans: Sequence[Span], redactor: Redactor, omitted: Sequence[str] = ()) -> list[Span]:
    """Many spans at once, because each Arrow kernel has a fixed cost."""
    if not spans:
        return []
    records = clean_records(
        pa.Table.from_batches([span.records for span in spans], record_schema()), redactor
    )
    role, text = records["role"], records["text"]
    blank = pc.and_(pc.equal(text, pa.scalar("")), is_in(role, Role.USER, Role.ASSISTANT, Role.TOOL_OUTPUT))
    unwanted = pc.or_(blank, is_in(role, *omitted)).to_pylist()
    own_calls = pc.and_(is_in(role, Role.COMMAND), pc.match_substring_regex(text, _OWN_COMMAND)).to_pylist()
    cleaned, offset = [], 0
    for span in spans:
        batch = records.slice(offset, span.records.num_rows)
        rows = slice(offset, offset := offset + batch.num_rows)
        if any(unwanted[rows]) or any(own_calls[rows]):
            calls = batch["call_id"].filter(pa.array(own_calls[rows], pa.bool_())).drop_null()
            recalled = pc.and_(is_in(batch["role"], Role.TOOL_OUTPUT), pc.is_in(batch["call_id"], calls))
            batch = batch.filter(pc.invert(pc.or_(recalled, pa.array(unwanted[rows], pa.bool_()))))
        cleaned.append(evolve(span, session=_clean_facts(span.session, redactor), records=batch))
    return cleaned


def clean_records(table: pa.Table, redactor: Redactor) -> pa.RecordBatch:
    """Redaction comes before the cut: half a secret matches no rule."""
    columns: dict[str, Any] = {name: table[name].combine_chunks() for name in table.column_names}
    edit = is_in(columns["role"], Role.EDIT)
    said = pc.invert(pc.or_(edit, is_in(columns["role"], Role.COMMAND)))
    text = columns["text"]
    marked = pc.or_(holds(text, "\x1b"), holds(text, f"</{RECALL_TAG}>"))
    columns["text"] = _change(text, pc.and_(said, marked), _without_markup)
    for name in ("text", "new_text", "path"):
        column: Any = redactor.column(columns[name])
        for rows, limit in ((edit, MAX_EDIT_BYTES), (pc.invert(edit), MAX_TEXT_BYTES)):
            long = pc.and_(rows, pc.greater(pc.binary_length(column), pa.scalar(limit)))
            column = _change(column, long, lambda text, limit=limit: _cut(text, limit))
        columns[name] = column
    return pa.RecordBatch.from_arrays(list(columns.values()), schema=record_schema())


def _change(column: Any, rows: Any, change: Callable[..., str]) -> Any:
    if not pc.any(rows).as_py():
        return column
    rows = pc.fill_null(rows, pa.scalar(False))
    return pc.replace_with_mask(
        column, rows, pa.array(map(change, column.filter(rows).to_pylist()), pa.string())
    )


def _without_markup(text: str) -> str:
    text = ESCAPE_SEQUENCE.sub("", text)
    return without_tags(text, RECALL_TAG).strip() if f"</{RECALL_TAG}>" in text else text


def _cut(text: str, limit: int) -> str:
    """Keep both ends, since a long output tells how it went at its end."""
    data, tail = text.encode(), limit // 4
    head = limit - tail - len(CUT_MARK.encode())
    return data[:head].decode(errors="ignore") + CUT_MARK + data[-tail:].decode(errors="ignore")


def _clean_facts(session: Session, redactor: Redactor) -> Session:
    facts: dict[str, Any] = {}
    for name in ("cwd", "title", "branch", "agent", "repository", "remote", "project_hint"):
        if (value := getattr(session, name)) is not None:
            facts[name] = (
                redactor.text(_without_markup(storable(value)))[:_MAX_FACT_CHARACTERS].strip() or None
            )
    return evolve(
        session, id=storable(session.id), parent=session.parent and storable(session.parent), **facts
    )
