"""Times as people give them: in a flag, and as a hint inside a question. Days are local days."""

import calendar
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from attrs import frozen

from deja_host.errors import DejaError

_DAY = timedelta(days=1)
_DURATION = re.compile(r"(?:\d+(?:\.\d+)? ?(?:mo|[smhdwy]) ?)+", re.IGNORECASE)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "mo": 30 * 86400, "y": 365 * 86400}

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_COUNTS = {
    word: count
    for count, word in enumerate("one two three four five six seven eight nine ten eleven twelve".split(), 1)  # noqa: SIM905
} | {"a": 1, "an": 1, "a couple of": 2, "a couple": 2, "couple of": 2, "a few": 3, "few": 3}
# Each unit's days, and by how many days "so many of them ago" may be off.
_UNITS = {"day": (1, 1), "week": (7, 2), "month": (30.4, 7), "year": (365, 60)}

_MONTH = rf"(?P<month>{'|'.join(_MONTHS)}|{'|'.join(name[:3] for name in _MONTHS)}|sept)\.?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DATE = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(sorted(_COUNTS, key=len, reverse=True))})"
_UNIT = rf"(?P<unit>{'|'.join(_UNITS)})s?"

Span = tuple[datetime, datetime]


def epoch(moment: datetime) -> int:
    return int(moment.timestamp() * 1000)


def utc_text(time: int, timespec: str = "milliseconds") -> str:
    """Epoch milliseconds in RFC 3339, as precise as `datetime.isoformat` makes it with `timespec`."""
    return datetime.fromtimestamp(time / 1000, UTC).isoformat(timespec=timespec).replace("+00:00", "Z")


def parse_bound(text: str, now: int, *, end: bool = False) -> int:
    """A duration before now ("30d"), a date or a time, in epoch ms. `end` takes a date's last moment."""
    text = text.strip()
    if _DURATION.fullmatch(text):
        parts = re.findall(r"([\d.]+) ?([a-z]+)", text.lower())
        return max(0, now - int(min(sum(float(count) * _SECONDS[unit] for count, unit in parts) * 1000, now)))
    try:
        if (hint := read_hint(f"in {text}", now)) and hint.rest in ("", "in"):
            return hint.end - 1 if end else hint.start
        return epoch(datetime.fromisoformat(text))
    except ValueError, OverflowError, OSError:
        raise DejaError(f"{text!r} is no duration (30d, 12h, 90m) and no date (2026-03-09)") from None


@frozen
class Hint:
    """A stretch of time that a query names, from `start` up to `end` in epoch milliseconds."""

    start: int
    end: int
    #: The words that name it, and the query without them.
    words: str
    rest: str


def read_hint(text: str, now: int) -> Hint | None:
    today = datetime.fromtimestamp(now / 1000).replace(hour=0, minute=0, second=0, microsecond=0)
    for pattern, span in _FORMS:
        if found := re.search(rf"(?<![\w/.-]){pattern}(?![\w/-]|\.\w)", text, re.IGNORECASE):
            try:
                start, end = span({k: v.lower() for k, v in found.groupdict().items() if v}, today)
                rest = f"{text[: found.start()]} {text[found.end() :]}".strip()
                return Hint(epoch(start), epoch(end), found[0], rest)
            except ValueError, OverflowError, OSError:
                continue
    return None


def _calendar(parts: dict[str, str], today: datetime) -> Span:
    """A day, month or year. Without a year, the latest one that has begun."""
    if "month" not in parts:
        return datetime(int(parts["year"]), 1, 1), datetime(int(parts["year"]) + 1, 1, 1)
    name = parts["month"]
    month = int(name) if name.isdigit() else [month[:3] for month in _MONTHS].index(name[:3]) + 1
    day = int(parts.get("day", 1))
    year = int(parts.get("year", today.year - ((month, day) > (today.month, today.day))))
    start = datetime(year, month, day)
    return start, start + _DAY * (1 if "day" in parts else calendar.monthrange(year, month)[1])


def _count(parts: dict[str, str]) -> int:
    return _COUNTS.get(parts["count"]) or int(parts["count"])


def _ago(parts: dict[str, str], today: datetime) -> Span:
    days, slack = _UNITS[parts["unit"]]
    middle = today - _DAY * round(_count(parts) * days)
    return middle - _DAY * slack, middle + _DAY * (slack + 1)


def _past(parts: dict[str, str], today: datetime) -> Span:
    # "Last week" may mean the past seven days, or the calendar week before this one.
    count = _count(parts) if "count" in parts else 2 if parts["which"] == "last" else 1
    return today - _DAY * round(count * _UNITS[parts["unit"]][0]), today + _DAY


def _weekday(parts: dict[str, str], today: datetime) -> Span:
    weekend = parts["weekday"] == "weekend"
    start = today - _DAY * (
        (today.weekday() - (5 if weekend else _WEEKDAYS.index(parts["weekday"])) - 1) % 7 + 1
    )
    return start, start + _DAY * (1 + weekend)


_FORMS: list[tuple[str, Callable[[dict[str, str], datetime], Span]]] = [
    (rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?", _calendar),
    (rf"{_DATE} (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _calendar),
    (rf"{_MONTH} {_DATE}(?:,? ?{_YEAR})?", _calendar),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
    (rf"(?:in|during|last|early|late|mid|of|around|from|since)[ -]{_MONTH}", _calendar),
    (rf"(?:in|during|of) {_YEAR}", _calendar),
    (rf"{_COUNT} {_UNIT} (?:ago|back)", _ago),
    (rf"(?P<which>last|past|this) (?:{_COUNT} )?{_UNIT}", _past),
    (rf"(?:last|on|past) (?P<weekday>{'|'.join(_WEEKDAYS)}|weekend)", _weekday),
    (r"(?:yesterday|last night)", lambda _, today: (today - _DAY, today)),
    (r"(?:today|this morning)", lambda _, today: (today, today + _DAY)),
]
