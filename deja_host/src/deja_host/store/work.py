"""What a segment derives from the work in its records: the steps of commands, errors, touches and masks.

What a query makes of a row depends on one record alone, however a session is split into spans.
"""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from deja_hookspecs import Role

from deja_host.text.commands import steps
from deja_host.text.errors import HINT, find_errors

from .columns import holds, is_in
from .draft import Draft

_KEPT = ["rid", "span", "role", "position", "time", "call_id", "failed", "exit_code", "path"]
_RUNS = {"step": pa.uint8(), "text": pa.string(), "form": pa.string()} | dict.fromkeys(
    ("looks", "doubtful", "alone"), pa.bool_()
)
_ERRORS = {
    "place": pa.uint8(),
    "line": pa.string(),
    "signature": pa.string(),
    "grade": pa.uint8(),
    "file": pa.string(),
}

#: The number of a record in its chunk, and then the values derived from it.
Derived = list[tuple[Any, ...]]


def add_work(draft: Draft, records: pa.RecordBatch) -> None:
    """Add to the draft's tables, from records that have their `rid` and `span`."""
    runs, outputs = _read_calls(records)
    prompts = _numbers(records, Role.USER)
    hinted = pc.match_substring_regex(records["text"].take(prompts), HINT)
    suspects = records.select(["failed", "text"]).take(
        numbers := _array(outputs + prompts.filter(hinted).to_pylist())
    )
    errors = [
        (number, place, *error)
        for number, failed, text in _rows(suspects, numbers)
        for place, error in enumerate(find_errors(text, failed=bool(failed)))
    ]
    kept = records.select(_KEPT)
    texts: Any = records["text"]
    touches = kept.append_column("size", pc.binary_length(texts)).take(
        _numbers(records, Role.FILES, Role.EDIT)
    )
    masked = pc.or_kleene(holds(texts, "[redacted:"), holds(records["new_text"], "[redacted:"))
    tables = {
        "runs": _table(kept, runs, _RUNS),
        "errors": _table(kept, errors, _ERRORS),
        "touches": touches,
        "masks": records.filter(masked),
    }
    for name, table in tables.items():
        draft.fill(name, {"new_work": table})


def _read_calls(records: pa.RecordBatch) -> tuple[Derived, list[int]]:
    """The steps of commands, and the outputs that may tell of a failure."""
    runs: Derived = []
    outputs = []
    texts: Any = iter(records["text"].take(_numbers(records, Role.COMMAND)).to_pylist())
    numbers = _numbers(records, Role.COMMAND, Role.TOOL_OUTPUT)
    calls = records.select(["role", "span", "call_id", "failed", "exit_code", "path"]).take(numbers)
    trusted: dict[tuple[int, str], bool] = {}
    for number, role, span, call, failed, code, path in _rows(calls, numbers):
        if role == "command":
            found = steps(next(texts))
            acting = [step for step in found if not step.looks]
            doubtful = bool(acting) and (failed is None or any(step.masked for step in acting))
            trusted[span, call] = bool(call) and not doubtful
            for place, step in enumerate(found):
                alone = len(found) == 1 or acting == [step]
                runs.append((number, place, step.text, step.form, step.looks, doubtful, alone))
        # An output with a path, or a success with no exit code, is no shell's. Of the rest, a success is
        # believed if its command is at hand and hid nothing. Otherwise a query decides, which has both.
        elif not path and (failed or not ((failed is False and code is None) or trusted.get((span, call)))):
            outputs.append(number)
    return runs, outputs


def _numbers(records: pa.RecordBatch, *roles: Role) -> Any:
    return pc.indices_nonzero(is_in(records["role"], *roles))


def _array(numbers: Any) -> Any:
    return pa.array(numbers, pa.int64())


def _rows(table: pa.RecordBatch, numbers: Any) -> Any:
    return zip(numbers.to_pylist(), *(column.to_pylist() for column in table.columns), strict=True)


def _table(records: pa.RecordBatch, rows: Derived, types: dict[str, Any]) -> pa.RecordBatch:
    numbers, *columns = zip(*rows, strict=True) if rows else [()] * (len(types) + 1)
    table = records.take(_array(numbers))
    for (name, kind), column in zip(types.items(), columns, strict=True):
        table = table.append_column(name, pa.array(column, kind))
    return table
