import json
from compression import zstd

import deja_plugin_deepseek as plugin
import pytest
from deja_hookspecs import Relation, Session
from deja_hookspecs.conformance import Conformance
from deja_hookspecs.testing import History, write


def rows(home, session="s"):
    history = History(plugin, home)
    assert not history.skipped
    return [(r["role"], r["text"], r["exit_code"], r["failed"]) for r in history.sessions[session].records]


FILE = ".dsh/sessions/--w--/s/session.jsonl"


def header(**fields):
    return {"type": "session", "id": "s", "cwd": "/w", **fields}


def event(kind, **data):
    return {"type": kind, "data": data}


def text(value):
    return [{"type": "text", "text": value}]


def said(words, kind="user"):
    return event("user/message", content=text(words), source={"kind": kind})


def use(tool, arguments, output):
    result = {"type": "tool-result", "toolCallId": "c", "content": text(output)}
    return [
        event("tool/call", callId="c", name=tool, arguments=json.dumps(arguments)),
        event("tool/result", message={"content": [result]}),
    ]


WORK = [
    said("fix it"),
    said("Runtime snapshot", "plugin"),
    event("text-chunks", texts=["I ", "wi"]),
    event("assistant/message", message={"content": [{"type": "reasoning", "text": "hm"}, *text("I will")]}),
    *use("bash", {"command": "make"}, "[stderr]\nno rule\n[exit code: 2]"),
    *use("bash", {"command": "serve"}, "(no output)\n[timed out after 5ms]\n[killed by signal: SIGTERM]"),
    *use(
        "read",
        {"file_path": "a"},
        "<path>a</path>\n<type>file</type>\n<content>\n1: old\n\n(End)\n</content>",
    ),
    event(
        "tool/code-dispatch",
        name="edit",
        arguments={"file_path": "a", "old_string": "old"},
        content=text("Ok"),
    ),
    event("compaction/summary", summary=text("so far")),
    said("so far") | {"surfaceOp": {"op": "replace"}},
    event("assistant/chunk", chunk={"type": "text-delta", "text": "Cut "}),
    event("text-chunks", texts=["sh", "ort"]),
    event("turn/end"),
]


def test_the_conversation_and_the_work_are_read(tmp_path):
    write(tmp_path / FILE, header(), *WORK)
    assert rows(tmp_path) == [
        ("user", "fix it", None, None),
        ("assistant", "I will", None, None),
        ("command", "make", 2, True),
        ("tool-output", "no rule", 2, True),
        ("command", "serve", None, True),
        ("files", "/w/a", None, False),
        ("tool-output", "old", None, False),
        ("files", "/w/a", None, False),
        ("edit", "old", None, False),
        ("summary", "so far", None, None),
        ("assistant", "Cut short", None, None),
    ]


@pytest.mark.parametrize("tail", [b"", zstd.compress(b"lost" * 9)[:-5], bytes(40)])
def test_the_newest_format_is_read_across_frames_up_to_any_damage(tmp_path, tail):
    old = write(tmp_path / FILE, header(), said("stale"))
    result = event(
        "tool/result", message={"role": "tool", "source": {"callId": "c"}, "content": text("built")}
    )
    entries = [header(), said("fresh"), use("bash", {"command": "make"}, "")[0], result]
    frames = b"".join(zstd.compress(json.dumps(entry).encode() + b"\n") for entry in entries)
    old.with_name("session.v4.jsonl.zstd").write_bytes(frames + tail)
    records = History(plugin, tmp_path).sessions["s"].records
    assert [(r["text"], r["exit_code"]) for r in records] == [("fresh", None), ("make", 0), ("built", 0)]


@pytest.mark.parametrize(
    ("seed", "mark"), [({"seedLength": 1}, {}), ({"isSeeded": True}, {"inherited": True})]
)
def test_a_fork_keeps_what_it_inherited_only_without_its_parent(tmp_path, seed, mark):
    events = [said("inherited"), event("session/end-seed", **mark), said("own")]
    write(tmp_path / FILE, header(parentSession="p", **seed), *(e | {"seq": n} for n, e in enumerate(events)))
    assert [row[1] for row in rows(tmp_path)] == ["inherited", "own"]
    write(tmp_path / FILE.replace("/s/", "/p/"), header(id="p"), events[0])
    assert [row[1] for row in rows(tmp_path)] == ["own"]


def test_an_early_result_without_a_message_ends_its_call(tmp_path):
    call, _ = use("bash", {"command": "make"}, "")
    write(tmp_path / FILE, header(), call, event("tool/result", callId="c", content=text("[exit code: 2]")))
    assert rows(tmp_path) == [("command", "make", 2, True)]


def test_a_subagent_is_linked_and_a_bad_line_costs_only_itself(tmp_path):
    child = header(parentSession="p", origin="subagent", agentPreset="scout")
    write(
        tmp_path / FILE,
        child,
        event("subagent/descriptor", label="Callers"),
        event("tool/call"),
        event("new"),
        said("task"),
    )
    history = History(plugin, tmp_path)
    assert history.sessions["s"].session == Session(
        "s", "/w", "Callers", parent="p", relation=Relation.SUBAGENT, agent="scout"
    )
    assert history.sessions["s"].texts("user") == ["task"]
    assert history.skipped == {"malformed": 1, "unknown record": 1}


class TestConformance(Conformance):
    plugin = plugin

    def sample(self, home):
        write(home / FILE, header(), said("why does the build fail?"), *WORK)
