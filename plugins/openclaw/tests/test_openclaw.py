import json
import os
import sqlite3
from compression import zstd
from contextlib import closing

import deja_plugin_openclaw as plugin
from deja_hookspecs import Launch, Relation, Session
from deja_hookspecs.conformance import Conformance
from deja_hookspecs.testing import History, write
from deja_plugin_pi.testing import message, use


def rows(home, session="s"):
    history = History(plugin, home)
    assert not history.skipped
    return [(r["role"], r["text"], r["exit_code"], r["failed"]) for r in history.sessions[session].records]


def header(session="s", **fields):
    return {"type": "session", "id": session, "cwd": "/w", **fields}


AGENT = ".openclaw/agents/main"
FILE, DATABASE = f"{AGENT}/sessions/s.jsonl", f"{AGENT}/agent/openclaw-agent.sqlite"
SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS session_windows (
    session_id PRIMARY KEY, session_key, created_at, display_name, spawned_by, reason, previous_session_id
);
CREATE TABLE IF NOT EXISTS transcript_events (session_id, seq, event_json, event_zstd);
CREATE TABLE IF NOT EXISTS session_transcript_cold_archives (session_id, archive_name, archive_blob);
CREATE TABLE IF NOT EXISTS session_transcript_archives (session_id, encoding, archive_blob, created_at);
"""
INTERNAL = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>x<<<END_OPENCLAW_INTERNAL_CONTEXT>>>"
WORK = [
    message(
        "user", f"Sender: ⟦openclaw:ctx⟧\n```json\n{{}}\n```\n\n[Mon 2026-03-02 10:00 UTC] fix it{INTERNAL}"
    ),
    message("user", "[OpenClaw heartbeat poll]"),
    message("user", "A job ended", provenance={"kind": "internal_system"}),
    message("assistant", "HEARTBEAT_OK"),
    *use(
        "exec", {"command": "make"}, "no rule\n\n(Command exited with code 2)", status="completed", exitCode=2
    ),
    *use("exec", {"command": "serve"}, "Command still running", status="running"),
    *use(
        "apply_patch", {"input": "*** Begin Patch\n*** Update File: a\n-old\n+new\n*** End Patch"}, "Success"
    ),
]
ROWS = [
    ("user", "fix it", None, None),
    ("command", "make", 2, True),
    ("tool-output", "no rule", 2, True),
    ("command", "serve", None, None),
    ("files", "/w/a", None, False),
    ("edit", "old", None, False),
]


def insert(home, table, *items):
    (home / DATABASE).parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(home / DATABASE)) as database, database:
        database.executescript(SCHEMA)
        for item in items:
            database.execute(f"REPLACE INTO {table} ({', '.join(item)}) VALUES (:{', :'.join(item)})", item)


def packed(*entries):
    return zstd.compress("\n".join(map(json.dumps, entries)).encode())


def save(home, *entries, session="s", created_at=1, session_key="agent:main:main", **window):
    insert(
        home,
        "session_windows",
        {"session_id": session, "session_key": session_key, "created_at": created_at, **window},
    )
    events = (
        {"event_zstd": packed(e)} if n % 2 else {"event_json": json.dumps(e)} for n, e in enumerate(entries)
    )
    insert(home, "transcript_events", *(e | {"session_id": session, "seq": n} for n, e in enumerate(events)))


def test_plain_and_compressed_rows_give_the_work_without_boilerplate(tmp_path):
    save(tmp_path, header(), *WORK, display_name="Build")
    assert rows(tmp_path) == ROWS
    assert History(plugin, tmp_path).sessions["s"].session.title == "Build"


def test_a_cold_session_is_read_from_its_file(tmp_path):
    save(tmp_path)
    insert(tmp_path, "session_transcript_cold_archives", {"session_id": "s", "archive_name": "a.jsonl.zst"})
    assert History(plugin, tmp_path).skipped == {"unreadable archive": 1}
    events = ({"kind": "event", "row": {"event_json": json.dumps(e)}} for e in (header(), *WORK))
    write(tmp_path / AGENT / "sessions/cold/a.jsonl.zst").write_bytes(packed({"kind": "header"}, *events))
    assert rows(tmp_path) == ROWS


def test_a_reset_session_is_read_from_the_archive_table(tmp_path):
    insert(
        tmp_path,
        "session_transcript_archives",
        {"session_id": "s", "encoding": "zstd", "archive_blob": packed(header(), *WORK)},
    )
    assert rows(tmp_path) == ROWS


def test_old_files_are_read_but_not_their_copies(tmp_path):
    names = {
        "s": "s.jsonl",
        "r": "r.jsonl.reset.2026-03-01T10-00-00.000Z",
        "c": "s.checkpoint.1.jsonl",
        "b": "s.jsonl.bak",
    }
    for session, name in names.items():
        write(tmp_path / ".openclaw-work/agents/ops/sessions" / name, header(session, cwd=None), *WORK)
    write(tmp_path / AGENT / "sessions/d.jsonl.deleted.17.zst").write_bytes(packed(header("d"), *WORK))
    sessions = History(plugin, tmp_path).sessions
    assert sorted(sessions) == ["d", "r", "s"]
    assert sessions["s"].session.project_hint == "openclaw-ops"


def test_a_subagent_has_its_parent_and_only_its_own_task(tmp_path):
    old = message("user", "inherited") | {"timestamp": 1000}
    task = message("user", "[Subagent Context] You are one.\n\n[Subagent Task]\n\ncount the callers")
    save(tmp_path, header("p"), old, session="p")
    save(
        tmp_path,
        header(timestamp=2000),
        old,
        task,
        created_at=2,
        session_key="child",
        spawned_by="agent:main:main",
    )
    child = History(plugin, tmp_path).sessions["s"]
    assert (child.session.parent, child.session.relation, child.texts("user")) == (
        "p",
        Relation.SUBAGENT,
        ["count the callers"],
    )


def test_only_a_new_session_is_read_and_only_it_reopens(tmp_path):
    save(tmp_path, header(), *WORK)
    history = History(plugin, tmp_path)
    save(tmp_path, header("n"), WORK[0], session="n", created_at=2, reason="reset", previous_session_id="s")
    os.utime(tmp_path / DATABASE, (5, 5))
    assert history.update() == 1
    resume = plugin.install_target(history.env).resume
    assert resume(Session("s"), tmp_path / DATABASE) is None
    assert resume(Session("n"), tmp_path / DATABASE) == Launch(
        ["openclaw", "chat", "--session=agent:main:main"]
    )


class TestConformance(Conformance):
    plugin = plugin

    def sample(self, home):
        write(home / FILE, header(), message("user", "why does the build fail?"), *WORK)
