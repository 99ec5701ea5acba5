import sqlite3

import orjson
from deja_hookspecs import changed_among_many, changed_sessions
from deja_hookspecs._versions import RUNNING_SESSIONS
from hypothesis import given, settings
from hypothesis import strategies as st

SESSIONS = [f"s{number}" for number in range(3 * RUNNING_SESSIONS)]


class Store:
    """A harness's database, and what a host has stored of it."""

    def __init__(self):
        self.db = sqlite3.connect(":memory:")
        self.db.execute("CREATE TABLE turns (session, text)")
        self.db.execute("CREATE INDEX by_session ON turns (session)")
        self.titles = dict.fromkeys(SESSIONS, "")
        self.cursor, self.stored, self.asked, self.skipped = None, {}, [], {}
        for name in SESSIONS:
            self.say(name, "first")
            self.say(name, "second")

    def say(self, name, text):
        self.db.execute("INSERT INTO turns VALUES (?, ?)", (name, text))

    def texts(self, name):
        return [text for (text,) in self.db.execute("SELECT text FROM turns WHERE session = ?", (name,))]

    def versions(self, names):
        self.asked = names
        return [(name, (self.titles.get(name), self.texts(name))) for name in names]

    def read(self, log):
        for text in self.texts(log.session.id):
            log.user(text)

    def update(self):
        """Return the sessions that were read."""
        tables = {"turns": "session", "absent": "session"}
        *batches, end = changed_among_many(
            self.db, tables, self.titles, self.versions, self.read, self.cursor
        )
        self.cursor, self.skipped = orjson.loads(orjson.dumps(end.cursor)), end.skipped
        self.stored |= {batch.session.id: batch.records["text"].to_pylist() for batch in batches}
        return [batch.session.id for batch in batches]


def test_a_turn_in_an_old_session_leaves_the_other_old_ones_alone():
    store = Store()
    assert store.update() == SESSIONS
    store.say("s1", "third")
    assert store.update() == ["s1"]
    assert set(store.asked) == {"s1", *SESSIONS[-RUNNING_SESSIONS:]}


def test_an_old_session_is_read_again_when_its_sign_changes():
    store = Store()
    store.update()
    store.titles["s1"] = "renamed"
    assert store.update() == ["s1"]
    assert store.update() == []


def test_a_running_session_may_change_a_row_in_place_while_others_write():
    store = Store()
    store.say("s1", "half a")
    for name in SESSIONS[2 : RUNNING_SESSIONS + 1]:
        store.update()
        store.say(name, "meanwhile")
    store.update()
    store.db.execute("UPDATE turns SET text = 'half a reply' WHERE text = 'half a'")
    assert store.update() == ["s1"]


def test_a_skip_is_counted_until_its_session_is_mended():
    store = Store()
    store.say("s1", 7)
    for name in SESSIONS[2:]:
        store.say(name, "later")
    store.update()
    store.update()
    assert "s1" not in store.asked
    assert store.skipped == {"malformed": 1}
    store.db.execute("DELETE FROM turns WHERE text = 7")
    store.say("s1", "seven")
    assert (store.update(), store.skipped) == (["s1"], {})


def test_a_cursor_of_changed_sessions_is_taken_over():
    store = Store()
    *_, end = changed_sessions(store.versions(SESSIONS), store.read, None)
    store.cursor = end.cursor
    store.say("s1", "third")
    assert store.update() == ["s1"]


STEPS = st.tuples(st.sampled_from(["say", "all say", "undo", "vacuum", "update"]), st.integers(0, 99))


@given(st.lists(STEPS, max_size=12))
@settings(max_examples=150, derandomize=True, deadline=None, database=None)
def test_no_new_row_is_missed_when_row_ids_are_used_again(steps):
    store = Store()
    store.update()
    for count, (step, number) in enumerate(steps):
        if step == "say":
            store.say(f"s{number}", f"turn {count}")
        elif step == "all say":
            for name in SESSIONS[:number]:
                store.say(name, f"turn {count}")
        elif step == "undo":
            last = "SELECT rowid FROM turns ORDER BY rowid DESC LIMIT ?"
            store.db.execute(f"DELETE FROM turns WHERE rowid IN ({last})", (number % 5,))
        elif step == "vacuum":
            store.db.commit()
            store.db.execute("VACUUM")
        else:
            store.update()
    store.update()
    whole = {f"s{number}": texts for number in range(100) if (texts := store.texts(f"s{number}"))}
    assert {name: store.stored.get(name) for name in whole} == whole
