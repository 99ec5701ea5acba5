"""Filling the tables `matches` and `turns` for one query, from whichever index serves its roles."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from operator import itemgetter

import duckdb

from deja_host.errors import DejaError
from deja_host.store.database import Database, Row
from deja_host.store.model import BULKY_ROLES
from deja_host.text.english import IRREGULAR
from deja_host.text.terms import terms

from .query import Query, parse_query

# Bulky text is read, newest first, until enough sessions match or so many spans for each have been tried.
_SPANS_PER_SESSION, _SPANS_AT_ONCE = 20, 20
# Close spellings are sought for so many unknown words, if each has at least so many letters.
_MOST_UNKNOWN, _SHORTEST_UNKNOWN = 4, 4
_TWO_EDITS_FROM = 9


class Level(IntEnum):
    """How well one passage matches."""

    EXACT = 0
    FORMS = 1
    SPELLING = 2
    MOST_WORDS = 3
    SOME_WORDS = 4
    NOTHING = 5


class Matcher:
    """Made by `matching`."""

    def __init__(self, database: Database, roles: Sequence[str], enough: int) -> None:
        self.database, self.roles, self.enough = database, list(roles), enough
        self.bulky = roles[0] in BULKY_ROLES
        #: Older text that may match was not read.
        self.stopped_early = False
        #: The rows of `weights`, by slot.
        self.weights: list[Row] = []
        #: Each stored word that matches, with the slots that it fills.
        self.forms: dict[str, list[int]] = {}

    @property
    def bm25(self) -> Row:
        """The statistics that a BM25 score takes."""
        idf = [row["idf"] for row in self.weights]
        lengths = {name: self.weights[0][name] for name in ("session_length", "turn_length")}
        return {"idfs": idf, "all_idf": sum(idf), "slot_count": len(idf), **lengths}

    def words(self, query: Query, *, respell: bool = True) -> Level:
        """Match a query. Return the best level of any passage."""
        if not query.slots:
            self._scan(query.phrases[0])
            return self._judge(query)
        wanted = [(n, word) for n, slot in enumerate(query.slots) for word in (slot.word, slot.whole) if word]
        if self.bulky:
            self._read_bulk(query, wanted)
        else:
            self._look_up(wanted, [])
            slots = enumerate(query.slots)
            unknown = {n: slot.word for n, slot in slots if not (self.weights[n]["holders"] or slot.quoted)}
            if respell and (close := self._close_words(unknown)):
                self._look_up(wanted, close)
        return self._judge(query)

    def pattern(self, pattern: str) -> Level:
        """Match a regular expression."""
        try:
            self.database.run("rank/check_pattern", pattern=pattern)
        except duckdb.InvalidInputException as error:
            reason = str(error).removeprefix("Invalid Input Error: ").partition("\n")[0]
            raise DejaError(f"bad regular expression (the syntax is RE2's): {reason}") from None
        self._scan(pattern)
        return self._judge(parse_query(""))

    def every_session(self) -> Level:
        self._match("rank/match_time", 1)
        return self._judge(parse_query(""))

    def _match(self, name: str, slot_count: int, **values: object) -> None:
        if self.weights:
            self.database.connection.rollback().begin()
        values["slot_count"] = slot_count  # Kept plans that are given the same values share the cost of that.
        self.database.run(name, **values)
        self.weights = sorted(self.database.rows("rank/weights", **values), key=itemgetter("slot"))
        self.forms = {}
        for row in self.weights:
            for word in row["words"] or ():
                self.forms.setdefault(word, []).append(row["slot"])

    def _scan(self, pattern: str) -> None:
        with self.database.on_all_cores():
            self._match("rank/match_pattern", 1, pattern=pattern, roles=self.roles, bulky=self.bulky)

    def _judge(self, query: Query) -> Level:
        if not any(row["holders"] for row in self.weights):
            return Level.NOTHING
        quoted = sum(slot.quoted << n for n, slot in enumerate(query.slots))
        level = self._level("rank/turns", **self.bm25, quoted=quoted)
        worst = Level.SOME_WORDS if query.phrases else Level.EXACT
        if (query.phrases or query.literals) and level <= worst:
            self.database.run("rank/texts", worst=worst, bulky=self.bulky)
        for pattern in query.phrases:
            if level < Level.NOTHING:
                level = self._level("rank/require_phrase", pattern=pattern)
        for pattern in query.literals:
            if level == Level.EXACT:
                level = self._level("rank/require_literal", pattern=pattern)
        return level

    def _level(self, name: str, **values: object) -> Level:
        self.database.run(name, **values)
        level = self.database.rows("rank/level")[0]["level"]
        return Level.NOTHING if level is None else Level(level)

    def _look_up(self, wanted: list[tuple[int, str]], close: list[tuple[int, str]]) -> None:
        rows = [
            {"slot": slot, "typed": word, "base": IRREGULAR.get(word, word), "close": is_close, "role": role}
            for words, is_close in ((wanted, False), (close, True))
            for slot, word in words
            for role in self.roles
        ]
        self._match("rank/match_words", wanted[-1][0] + 1, wanted=rows)

    def _close_words(self, unknown: dict[int, str]) -> list[tuple[int, str]]:
        found = []
        for slot, typed in unknown.items() if len(unknown) <= _MOST_UNKNOWN else ():
            # A number that is one digit off is another number.
            if len(typed) < _SHORTEST_UNKNOWN or typed.isdigit():
                continue
            # A letter lies between the pieces, so that a swap can spoil only one of them.
            edits = 1 if len(typed) < _TWO_EDITS_FROM else 2
            size = (len(typed) - edits) // (edits + 1)
            middle = typed if edits == 1 else typed[size + 1 : -size - 1]
            pieces = {"head": typed[:size], "middle": middle, "tail": typed[-size:]}
            rows = self.database.rows("rank/close_words", typed=typed, edits=edits, **pieces)
            found += [(slot, row["word"]) for row in rows if row["distance"] == rows[0]["distance"]]
        return found

    def _read_bulk(self, query: Query, wanted: list[tuple[int, str]]) -> None:
        """Bulky roles have no postings. Their words are counted in the spans that the sieve names."""
        slots, words = zip(*wanted, strict=True)
        spans = self.database.rows("rank/bulk_candidates", slots=slots, words=words, roles=self.roles)[0][
            "spans"
        ]
        counts: list[dict[str, object]] = []
        sessions: set[int] = set()
        typed, first = [slot.word for slot in query.slots], 1
        while first <= min(spans, self.enough * _SPANS_PER_SESSION) and len(sessions) < self.enough:
            values = {"first": first, "last": first + _SPANS_AT_ONCE - 1, "words": typed, "roles": self.roles}
            for rid, session, text in self.database.run("rank/bulk_texts", **values).fetchall():
                held = Counter(terms(text.encode()).split())
                found = [(slot, word) for slot, word in wanted if word in held]
                if len({slot for slot, _ in found}) == len(query.slots):
                    sessions.add(session)
                    record = {"rid": rid, "session": session, "length": held.total()}
                    counts += [
                        record | {"slot": slot, "word": word, "tf": held[word]} for slot, word in found
                    ]
            first += _SPANS_AT_ONCE
        self.stopped_early = first <= spans
        self._match("rank/match_counted", len(query.slots), counts=counts)


@contextmanager
def matching(database: Database, roles: Sequence[str], enough: int = 1) -> Iterator[Matcher]:
    """`enough` is how many matching sessions the caller can use."""
    database.load_fts()
    database.define("rank/tables")
    with database.scratch():
        yield Matcher(database, roles, enough)
