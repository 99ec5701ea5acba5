import json
import sqlite3
from compression import zstd
from contextlib import closing

import deja_plugin_zed as zed
import pytest
from deja_hookspecs import Relation, Session
from deja_hookspecs.conformance import Conformance
from deja_hookspecs.testing import History
from hypothesis import given, settings
from hypothesis import strategies as st

COLUMNS = "id PRIMARY KEY, summary, data_type, data, parent_id, folder_paths, folder_paths_order"


def save(home, *messages, name="t", folder=".local/share/zed", data=None, parent=None, **document):
    path = home / folder / "threads/threads.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps({"messages": messages, **document}).encode()
    data = data or zstd.compress(text, options={zstd.CompressionParameter.content_size_flag: False})
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        db.execute(f"CREATE TABLE IF NOT EXISTS threads ({COLUMNS})")
        db.execute(
            "REPLACE INTO threads VALUES (?, 'Title', 'zstd', ?, ?, '/a/lib\n/b/app', '1,0')",
            [name, data, parent],
        )


def prompt(*parts):
    return {"User": {"content": [{"Text": part} if isinstance(part, str) else part for part in parts]}}


def use(tool, arguments, text="", **result):
    call = {"id": "c", "name": tool, "input": {"type": "json", "value": arguments}}
    results = {"c": {"tool_use_id": "c", "content": [{"Text": text}], **result}}
    return {"Agent": {"content": [{"Thinking": {"text": "hm"}}, {"ToolUse": call}], "tool_results": results}}


def rows(home, *columns):
    history = History(zed, home)
    assert not history.skipped
    return [tuple(record[column] for column in columns) for record in history.sessions["t"].records]


@pytest.mark.parametrize(
    ("text", "output", "outcome"),
    [
        ("```\nok\n```", ["ok"], (0, False)),
        ("Command executed successfully.", [], (0, False)),
        ('Command "make" failed with exit code 2.\n\n```\nboom\n```', ["boom"], (2, True)),
        ('Command "make" timed out. No output was captured.', [], (None, True)),
        (
            "The user stopped this command. Output captured:\n\n```\nhalf\n```\n\nAsk them",
            ["half"],
            (None, True),
        ),
    ],
)
def test_a_command_has_its_outcome_and_bare_output(tmp_path, text, output, outcome):
    save(tmp_path, use("terminal", {"command": "make"}, text))
    assert rows(tmp_path, "text", "exit_code", "failed") == [(text, *outcome) for text in ["make", *output]]


def test_an_edit_comes_from_its_result_and_paths_from_their_root(tmp_path):
    output = {
        "input_path": "lib/x.py",
        "diff": "@@ -1,2 +1,2 @@\n keep\n-old\n+new\n",
        "old_text": "keep\nold\n",
    }
    save(
        tmp_path,
        use("edit_file", {"path": "lib/x.py"}, "Edited", output=output),
        use("read_file", {"path": "y"}, "z"),
    )
    assert rows(tmp_path, "path", "text", "new_text")[1:] == [
        ("/a/lib/x.py", "old", "new"),
        ("/b/app/y", "/b/app/y", None),
        ("/b/app/y", "z", None),
    ]


def test_mentions_drafts_and_markers_are_not_speech(tmp_path):
    mention = {"Mention": {"uri": {"File": {"abs_path": "/a/x.py"}}, "content": "body"}}
    save(
        tmp_path,
        prompt("see ", mention),
        "Resume",
        {"Compaction": {"Summary": "So far"}},
        draft_prompt="unsent",
    )
    assert rows(tmp_path, "role", "text") == [
        ("user", "see @x.py"),
        ("files", "/a/x.py"),
        ("summary", "So far"),
    ]


def test_the_earlier_shape_has_tools_too(tmp_path):
    reply = {
        "role": "assistant",
        "segments": [{"type": "thinking", "text": "hm"}, {"type": "text", "text": "Running"}],
        "tool_uses": [{"id": "c", "name": "terminal", "input": {"command": "ls"}}],
        "tool_results": [{"tool_use_id": "c", "content": {"Text": "a"}}],
    }
    save(tmp_path, {"role": "system", "text": "rules"}, {"role": "user", "text": "go"}, reply)
    assert rows(tmp_path, "text") == [("go",), ("Running",), ("ls",), ("a",)]


def test_facts(tmp_path):
    snapshot = {"worktree_snapshots": [{"worktree_path": "/b/app", "git_state": {"current_branch": "main"}}]}
    save(tmp_path, prompt("go"), parent="up", model={"model": "m"}, initial_project_snapshot=snapshot)
    assert History(zed, tmp_path).sessions["t"].session == Session(
        "t", "/b/app", "Title", "main", "m", "up", Relation.SUBAGENT
    )


def test_only_a_changed_thread_is_read_again_and_a_damaged_one_costs_itself(tmp_path):
    save(tmp_path, prompt("a"), prompt("b"))
    history = History(zed, tmp_path)
    save(tmp_path, name="bad", data=b"no frame")
    save(tmp_path, prompt("c"), name="new")
    assert (history.update(), history.skipped) == (1, {"malformed": 1})


def test_a_thread_past_the_limit_is_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(zed.threads, "MAX_THREAD_BYTES", 100)
    save(tmp_path, prompt("a" * 200))
    assert History(zed, tmp_path).skipped == {"oversized": 1}


@pytest.mark.parametrize(
    ("platform", "folder"),
    [
        ("darwin", "Library/Application Support/Zed"),
        ("win32", "AppData/Local/Zed"),
        ("linux", ".var/app/dev.zed.Zed/data/zed"),
    ],
)
def test_every_system(tmp_path, platform, folder):
    save(tmp_path, prompt("go"), folder=folder)
    assert list(History(zed, tmp_path, platform).sessions) == ["t"]


WORDS = st.sampled_from(["User", "Agent", "content", "Text", "role", "path", "command", "diff", "input_path"])
JUNK = st.recursive(st.none() | WORDS, lambda s: st.lists(s) | st.dictionaries(WORDS, s), max_leaves=6)


@settings(derandomize=True, database=None, deadline=None, max_examples=30)
@given(st.sampled_from(["terminal", "edit_file"]), JUNK)
def test_a_bad_message_costs_only_itself(tmp_path_factory, tool, junk):
    home = tmp_path_factory.mktemp("home")
    save(home, junk, use(tool, junk, junk, output=junk), prompt("last"))
    assert History(zed, home).sessions["t"].texts("user")[-1] == "last"


class TestConformance(Conformance):
    plugin = zed

    def sample(self, home):
        save(
            home,
            prompt({"Text": "why does the build fail?"}),
            use("terminal", {"command": "make all"}, "built it all"),
        )

    def grow(self, home):
        save(home, prompt({"Text": "thanks"}), name="later")
