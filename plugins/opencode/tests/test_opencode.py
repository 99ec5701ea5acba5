import json
import sqlite3
from contextlib import closing
from pathlib import Path

import deja_plugin_opencode as plugin
import pytest
from deja_hookspecs import Environment, Relation, Session
from deja_hookspecs.conformance import Conformance
from deja_hookspecs.testing import History
from hypothesis import given, settings
from hypothesis import strategies as st

T = 1_780_000_000_000
DATA = ".local/share/opencode"
SESSION = "id PRIMARY KEY, project_id, parent_id, directory, title, time_created, time_updated"
SCHEMA = f"""
CREATE TABLE project (id, worktree);
CREATE TABLE session ({SESSION});
CREATE TABLE session_v2 ({SESSION}, fork_session_id);
CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_updated, data);
CREATE TABLE session_message (id PRIMARY KEY, session_id, type, seq, time_created, time_updated, data);
CREATE TABLE session_part (message_id, session_id, ordinal, type, data);
INSERT INTO project VALUES ('repo', '/src/app'), ('global', '/');
"""


class Store:
    """A database that stays open with a write-ahead log, as under a running opencode."""

    def __init__(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.db, self.clock = sqlite3.connect(path, isolation_level=None), T
        self.db.executescript(f"PRAGMA journal_mode=wal; PRAGMA synchronous=off; {SCHEMA}")

    def close(self):
        self.db.close()

    def insert(self, table, **row):
        values = [json.dumps(value) if isinstance(value, dict) else value for value in row.values()]
        marks = ",".join("?" * len(row))
        self.db.execute(f"INSERT INTO {table} ({','.join(row)}) VALUES ({marks})", values)

    def tick(self):
        self.clock += 1
        return self.clock

    def session(self, name, table="session", **facts):
        usual = {"project_id": "repo", "directory": "/src/app", "time_created": self.tick()}
        self.insert(table, id=name, **usual | facts)

    def message(self, session, role, *parts, time=None, **data):
        name, time = f"msg{self.tick()}", time or self.clock
        data |= {"role": role, "time": {"created": time}}
        self.insert("message", id=name, session_id=session, time_created=time, time_updated=time, data=data)
        for part in parts:
            row = {"message_id": name, "session_id": session, "time_updated": self.tick(), "data": part}
            self.insert("part", id=f"prt{self.clock}", **row)
        return time

    def turn(self, session, kind, **data):
        time = self.tick()
        row = {"type": kind, "seq": time, "time_created": time, "time_updated": time, "data": data}
        self.insert("session_message", id=f"msg{time}", session_id=session, **row)
        return f"msg{time}"


def text(words, **more):
    return {"type": "text", "text": words, **more}


def tool(name, arguments, status="completed", **state):
    return {
        "type": "tool",
        "tool": name,
        "callID": "c",
        "state": {"status": status, "input": arguments, **state},
    }


def story(stored):
    return [(r["role"], r["text"], r["exit_code"], r["failed"]) for r in stored.records]


def save(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / DATA / "opencode.db")) as store:
        store.session("a")
        yield store


def test_conversation_leaves_out_harness_text_and_marks_compactions(store, tmp_path):
    store.session("b", title="New session - 2026-05-28T20:26:40.000Z", project_id="global")
    store.message(
        "b", "user", text('"say \\"hi\\" twice"'), text("hook", synthetic=True), summary={"diffs": []}
    )
    store.message("b", "assistant", {"type": "reasoning", "text": "hmm"}, text("hi hi"), modelID="m1")
    store.message("b", "user", {"type": "compaction"})
    store.message("b", "assistant", text("greeted"), summary=True)
    store.message("b", "user", text('"this" or "that"'))
    stored = History(plugin, tmp_path).sessions["b"]
    assert [r["text"] for r in stored.records] == ['say "hi" twice', "hi hi", "greeted", '"this" or "that"']
    assert stored.records[2]["tool"] == "compaction"
    assert (stored.session.title, stored.session.repository, stored.session.model) == (None, None, "m1")


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ({"output": "boom\nhook", "metadata": {"output": "boom\n", "exit": 2}}, (["boom\n"], 2, True)),
        ({"output": "(no output)", "metadata": {"exit": 0}}, ([], 0, False)),
        (
            {"output": "x<bash_metadata>aborted</bash_metadata>", "metadata": {"exit": None}},
            (["x"], None, True),
        ),
        ({"status": "error", "error": "rejected"}, (["rejected"], None, True)),
        ({"status": "running"}, ([], None, None)),
    ],
)
def test_command_has_its_outcome_and_bare_output(store, tmp_path, state, expected):
    store.message("a", "assistant", tool("bash", {"command": "mise run a\nmise run b"}, **state))
    stored = History(plugin, tmp_path).sessions["a"]
    command = stored.records[0]
    assert command["text"] == "mise run a\nmise run b"
    assert (stored.texts("tool-output"), command["exit_code"], command["failed"]) == expected


@pytest.mark.parametrize(
    "output",
    [
        "<path>/p</path>\n<type>file</type>\n<content>\n1: a\n2: b\n\n"
        "(End of file - total 2 lines)\n</content>",
        "<path>/p</path>\n<type>file</type>\n<content>1: a\n2: b\n</content>\n"
        "<system-reminder>x</system-reminder>",
        "<file>\n00001| a\n00002| b\n</file>",
    ],
)
def test_read_gives_the_bare_text_of_the_file(store, tmp_path, output):
    store.message("a", "assistant", tool("read", {"filePath": "p"}, output=output))
    stored = History(plugin, tmp_path).sessions["a"]
    assert (stored.texts("files"), stored.texts("tool-output")) == (["/src/app/p"], ["a\nb"])


def test_edits_come_once_from_tools_snapshots_and_diff_files(store, tmp_path):
    patch = "*** Begin Patch\n*** Update File: b.py\n@@\n-three\n+four\n*** End Patch"
    store.message(
        "a",
        "assistant",
        tool(
            "edit",
            {"filePath": "/src/app/a.py", "oldString": "one", "newString": "two"},
            output="Edit applied.",
        ),
        tool("apply_patch", {"patchText": patch}),
        tool("todowrite", {}, output="[1]"),
        {"type": "patch", "files": ["/src/app/a.py", "/src/app/b.py", "/src/app/uv.lock"]},
    )
    diffs = [{"file": "a.py", "patch": "@@\n-one\n+two"}, {"file": "sed.py", "patch": "@@\n-five\n+six"}]
    save(tmp_path / DATA / "storage/session_diff/a.json", diffs)
    stored = History(plugin, tmp_path).sessions["a"]
    edits = [(r["text"], r["new_text"], r["failed"]) for r in stored.records if r["role"] == "edit"]
    assert edits == [("one", "two", False), ("three", "four", False), ("five", "six", False)]
    assert stored.texts("files") == [f"/src/app/{name}" for name in ("a.py", "b.py", "uv.lock", "sed.py")]
    assert stored.texts("tool-output") == []


def test_upgraded_store_is_read_by_session_from_the_newest_tables(store, tmp_path):
    store.message("a", "user", text("stale copy"))
    store.session("a", "session_v2", title="Renamed")
    store.turn("a", "user", text="run it")
    state = {
        "status": "completed",
        "input": {"command": "make"},
        "content": [text("no")],
        "metadata": {"exit": 2},
    }
    store.turn("a", "assistant", content=[{"type": "tool", "id": "c", "name": "shell", "state": state}])
    store.turn("a", "shell", command="ls", exit=0, output="a.py")
    store.turn("a", "compaction", status="failed", summary="half")
    store.turn("a", "compaction", status="completed", summary="ran")
    row = {"session_id": "a", "ordinal": 0, "type": "text", "data": {"text": "streaming"}}
    store.insert("session_part", message_id=store.turn("a", "assistant", agent="build"), **row)
    store.session("old")
    store.message("old", "user", text("only here"))
    store.turn("old", "model-switched", model={})
    history = History(plugin, tmp_path)
    assert story(history.sessions["a"]) == [
        ("user", "run it", None, None),
        ("command", "make", 2, True),
        ("tool-output", "no", 2, True),
        ("command", "ls", 0, False),
        ("tool-output", "a.py", 0, False),
        ("summary", "ran", None, None),
        ("assistant", "streaming", None, None),
    ]
    assert history.sessions["a"].session.title == "Renamed"
    assert history.sessions["old"].texts("user") == ["only here"]
    assert not history.skipped


def test_subagent_is_linked_and_opens_with_its_task(store, tmp_path):
    store.session("kid", "session_v2", parent_id="a", title="Look (@explore subagent)")
    store.turn("kid", "user", text="You are a subagent spawned by another session.\nFind it")
    kid = History(plugin, tmp_path).sessions["kid"]
    facts = kid.session
    assert (facts.parent, facts.relation, facts.agent, facts.title) == ("a", "subagent", "explore", "Look")
    assert kid.texts("user") == ["Find it"]


def test_fork_drops_inherited_turns_only_when_their_session_is_there(store, tmp_path):
    inherited = store.message("a", "user", text("shared"))
    for name, time in (("fork", inherited), ("imported", T - 5)):
        store.session(name)
        store.message(name, "user", text("shared"), time=time)
        store.message(name, "user", text("own"))
    store.session("new", "session_v2", fork_session_id="a")
    store.turn("new", "user", text="shared", time={"created": inherited})
    store.turn("new", "user", text="own")
    sessions = History(plugin, tmp_path).sessions
    for fork in (sessions["fork"], sessions["new"]):
        assert (fork.texts("user"), fork.session.parent, fork.session.relation) == (["own"], "a", "fork")
    assert sessions["imported"].texts("user") == ["shared", "own"]


def test_a_part_deleted_from_a_long_idle_session_is_noticed_by_its_event(store, tmp_path):
    store.db.execute("CREATE TABLE event_sequence AS SELECT 'a' AS aggregate_id, 1 AS seq")
    store.message("a", "assistant", text("kept"), text("deleted"))
    for number in range(40):
        store.session(f"later{number}")
        store.message(f"later{number}", "user", text("hello"))
    history = History(plugin, tmp_path)
    store.db.executescript("DELETE FROM part WHERE data LIKE '%deleted%'; UPDATE event_sequence SET seq = 2")
    assert history.update() == 1
    assert history.sessions["a"].texts("assistant") == ["kept"]


def test_messages_are_counted_as_skipped_until_their_session_arrives(store, tmp_path):
    store.message("b", "user", text("early"))
    history = History(plugin, tmp_path)
    assert (history.sessions, history.skipped) == ({}, {"messages without a session": 1})
    store.session("b")
    history.update()
    assert (history.sessions["b"].texts("user"), history.skipped) == (["early"], {})


def test_update_reads_only_the_changed_session_and_keeps_the_skip_counts(store, tmp_path):
    store.message("a", "user", "{torn", {"type": "hologram"}, text("kept"))
    store.session("b")
    store.message("b", "assistant", text("strea"))
    history = History(plugin, tmp_path)
    store.db.execute(
        "UPDATE part SET data = ?, time_updated = 1 WHERE session_id = 'b'", [json.dumps(text("streamed"))]
    )
    assert history.update() == 1
    assert [s.records[0]["text"] for s in history.sessions.values()] == ["kept", "streamed"]
    assert history.skipped == {"malformed": 1, "unknown record": 1}


@pytest.mark.parametrize(
    ("session", "messages", "parts"),
    [
        ("storage/session/repo", "storage/message/s", "storage/part"),
        (
            "project/p/storage/session/info",
            "project/p/storage/session/message/s",
            "project/p/storage/session/part/s",
        ),
    ],
)
def test_json_files_are_read_and_followed(tmp_path, session, messages, parts):
    data = tmp_path / DATA
    save(data / session / "s.json", {"id": "s", "title": "Old", "time": {"created": T}})
    save(data / messages / "m1.json", {"role": "user", "time": {"created": T}})
    save(
        data / messages / "m2.json", {"role": "assistant", "time": {"created": T + 1}, "path": {"cwd": "/w"}}
    )
    save(data / parts / "m1/p1.json", text("hello"))
    save(data / parts / "m2/p2.json", tool("bash", {"command": "ls"}, "running"))
    history = History(plugin, tmp_path)
    save(data / parts / "m2/p2.json", tool("bash", {"command": "ls"}, metadata={"exit": 0}))
    history.update()
    stored = history.sessions["s"]
    assert story(stored) == [("user", "hello", None, None), ("command", "ls", 0, False)]
    assert (stored.session.title, stored.session.cwd) == ("Old", "/w")
    launch = plugin.install_target(history.env).resume(stored.session, data / session / "s.json")
    assert launch.variables == {}


@pytest.mark.parametrize(
    ("file", "variables"),
    [
        (f"{DATA}/opencode-beta.db", {}),
        ("x/opencode/opencode.db", {"XDG_DATA_HOME": "~/x"}),
        (f"{DATA}/mine.sqlite", {"OPENCODE_DB": "mine.sqlite"}),
        ("x/any.db", {"DEJA_OPENCODE_DB": "~/x/any.db"}),
        ("x/opencode.db", {"DEJA_OPENCODE_ROOTS": "~/x"}),
    ],
)
def test_moved_database_is_found(tmp_path, file, variables):
    with closing(Store(tmp_path / file)) as store:
        store.session("a")
        store.message("a", "user", text("here"))
    assert list(History(plugin, tmp_path, **variables).sessions) == ["a"]


def test_session_resumes_under_its_own_profile():
    home = Path("/home/u")
    target, usual = plugin.install_target(Environment(home)), home / DATA / "opencode.db"
    assert target.resume(Session("a"), usual).arguments == ["opencode", "-s", "a"]
    assert target.resume(Session("a"), usual).variables == {}
    assert target.resume(Session("a"), Path("/w/opencode/opencode.db")).variables == {"XDG_DATA_HOME": "/w"}
    assert target.resume(Session("a"), Path("/w/x.db")).variables == {"OPENCODE_DB": "/w/x.db"}
    elsewhere = plugin.install_target(Environment(home, {"XDG_DATA_HOME": "/w"}))
    assert elsewhere.resume(Session("a"), usual).variables == {"XDG_DATA_HOME": "/home/u/.local/share"}
    assert target.resume(Session("a", relation=Relation.SUBAGENT), usual) is None
    assert target.start("-x y").arguments == ["opencode", "--prompt=-x y"]


junk = st.none() | st.integers() | st.text(max_size=4) | st.lists(st.integers(), max_size=2)
arguments = junk | st.dictionaries(st.sampled_from(["command", "filePath", "edits", "content"]), junk)
parts = st.builds(text, junk) | st.builds(
    tool, st.sampled_from(["bash", "edit", "write", "read"]), arguments, output=junk, metadata=junk
)


@settings(derandomize=True, database=None, deadline=None, max_examples=30)
@given(st.lists(st.tuples(st.sampled_from("ab"), st.booleans(), st.lists(parts, max_size=3)), max_size=6))
def test_any_updates_equal_a_fresh_read_and_bad_parts_cost_only_themselves(tmp_path_factory, steps):
    home = tmp_path_factory.mktemp("home")
    with closing(Store(home / DATA / "opencode.db")) as store:
        store.session("a")
        store.session("b")
        history = History(plugin, home)
        for name, rewind, added in steps:
            for table in ("part", "message") * rewind:
                store.db.execute(f"DELETE FROM {table} WHERE session_id = ?", [name])
            store.message(name, "assistant", *added, text("last"))
            history.update()
            fresh = History(plugin, home)
            assert (history.sessions, history.skipped) == (fresh.sessions, fresh.skipped)
            assert fresh.sessions[name].records[-1]["text"] == "last"


class TestConformance(Conformance):
    plugin = plugin

    def sample(self, home):
        with closing(Store(home / DATA / "opencode.db")) as store:
            store.session("a")
            store.message("a", "user", text("why does the build fail?"))
            store.message("a", "assistant", tool("bash", {"command": "make all"}, output="built it all"))

    def grow(self, home):
        with closing(sqlite3.connect(home / DATA / "opencode.db")) as database, database:
            part = json.dumps(text("thanks"))
            database.execute("UPDATE part SET data = ?, time_updated = time_updated + 99", [part])
