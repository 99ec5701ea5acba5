import itertools
import json
from compression import zstd
from pathlib import Path

import deja_plugin_codex as plugin
import pytest
from deja_hookspecs import Environment, Launch, Relation, Session
from deja_hookspecs.conformance import Conformance
from deja_hookspecs.testing import History, assert_resumes
from hypothesis import given, settings
from hypothesis import strategies as st

PATCH = "*** Begin Patch\n*** Update File: gear.py\n@@\n-teeth = 8\n+teeth = 9\n*** End Patch"


def made(second):
    """An id from that second of 1 March 2026."""
    digits = f"{1_772_323_200_000 + second * 1000:012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-000000000000"


THREAD, CHILD = made(0), made(10)


def record(kind, **payload):
    return {"timestamp": "2026-03-01T00:00:00Z", "type": kind, "payload": payload}


def item(kind, **fields):
    return record("response_item", type=kind, **fields)


def event(kind, **fields):
    return record("event_msg", type=kind, **fields)


def completed(kind, **fields):
    return event("item_completed", item={"type": kind, **fields})


def says(role, *texts, **fields):
    return item("message", role=role, content=[{"text": text} for text in texts], **fields)


def call(name, call_id="c", **arguments):
    return item("function_call", name=name, call_id=call_id, arguments=json.dumps(arguments))


def output(text, call_id="c"):
    return item("function_call_output", call_id=call_id, output=text)


def ran(call_id, script, text="", code=0, **fields):
    command = ["/bin/bash", "-lc", script]
    return completed(
        "CommandExecution", id=call_id, command=command, aggregated_output=text, exit_code=code, **fields
    )


def save(path, entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    return path


def rollout(home, entries, thread=THREAD, root=".codex", **header):
    path = home / root / "sessions/2026/03/01" / f"rollout-2026-03-01T00-00-00-{thread}.jsonl"
    return save(path, [record("session_meta", id=thread, cwd="/srv/mill", **header), *entries])


def stored(home, entries, thread=THREAD, **header):
    rollout(home, entries, thread, **header)
    history = History(plugin, home)
    assert not history.skipped
    return history.sessions[thread]


def table(session, *columns):
    return [(entry["role"], entry["text"], *map(entry.get, columns)) for entry in session.records]


def test_speech_written_twice_is_read_once_with_the_session_facts(tmp_path):
    entries = [
        record("turn_context", model="gpt"),
        *[says("user", "why?"), event("user_message", message="why?")] * 2,
        *[event("agent_message", message="It jams."), says("assistant", "It jams.")] * 2,
    ]
    session = stored(tmp_path, entries, git={"branch": "fix", "repository_url": "git@host:mill"})
    assert table(session) == [("user", "why?")] * 2 + [("assistant", "It jams.")] * 2
    assert session.session == Session(THREAD, "/srv/mill", branch="fix", model="gpt", remote="git@host:mill")


def test_events_give_the_speech_of_a_file_without_messages(tmp_path):
    entries = [event("user_message", message="why?"), completed("AgentMessage", content=[{"text": "Rust."}])]
    assert table(stored(tmp_path, entries)) == [("user", "why?"), ("assistant", "Rust.")]


def test_boilerplate_is_judged_block_by_block(tmp_path):
    labels = {
        "internal_chat_message_metadata_passthrough": {"content_item_kinds": ["novel.note", "user.text"]}
    }
    entries = [
        says("developer", "hook text"),
        says(
            "user", "# AGENTS.md instructions for /srv", "<environment_context>x</environment_context>", "one"
        ),
        says("user", "# Context from my IDE setup:\n## Open tabs\n## My request for Codex:\ntwo"),
        says("user", "added", "<skill> is a tag", **labels),
    ]
    assert stored(tmp_path, entries).texts("user") == ["one", "two", "<skill> is a tag"]


@pytest.mark.parametrize(
    ("text", "status", "kept"),
    [
        ("Chunk ID: a\nWall time: 1 seconds\nProcess exited with code 2\nOutput:\nboom", (2, True), ["boom"]),
        ("Exit code: 0\nWall time: 0 seconds\nOutput:\nExit code: 5", (0, False), ["Exit code: 5"]),
        ('{"output": "boom", "metadata": {"exit_code": 1}}', (1, True), ["boom"]),
        ("exec command rejected by user", (None, True), []),
        ("Wall time: 3.1 seconds\naborted by user", (None, True), []),
        ("no header", (None, None), ["no header"]),
    ],
)
def test_a_command_has_its_status_and_bare_output(tmp_path, text, status, kept):
    session = stored(tmp_path, [call("shell", command=["bash", "-lc", "mill"]), output(text)])
    assert table(session, "exit_code", "failed")[0] == ("command", "mill", *status)
    assert session.texts("tool-output") == kept


@pytest.mark.parametrize("order", [1, -1])
def test_a_call_and_its_event_make_one_command(tmp_path, order):
    endings = [ran("c", "mill", "boom", 1), output("Process exited with code 1\nOutput:\nboom")][::order]
    session = stored(tmp_path, [call("exec_command", cmd="mill"), *endings])
    assert table(session, "exit_code") == [("command", "mill", 1), ("tool-output", "boom", 1)]


def long_command(*before_the_end):
    return [
        call("exec_command", cmd="mill"),
        output("Process running with session ID 7\nOutput:\nstart "),
        call("write_stdin", "poll", session_id=7),
        *before_the_end,
        output("Process exited with code 4\nOutput:\nend", "poll"),
    ]


@pytest.mark.parametrize("events", [[], [ran("c", "mill", "start end", 4)]])
def test_a_long_command_gets_its_status_later(tmp_path, events):
    expected = [("command", "mill", 4), ("tool-output", "start ", 4), ("tool-output", "end", 4)]
    assert table(stored(tmp_path, long_command(*events)), "exit_code") == expected


def script():
    diff = {"type": "update", "unified_diff": "@@ -1 +1 @@\n-a\n+b\n"}
    return [
        item("custom_tool_call", name="exec", call_id="s", input="await tools.exec_command()"),
        ran(
            "exec-1",
            "show n",
            "text",
            cwd="file:///srv/my%20mill",
            parsed_cmd=[{"type": "read", "path": "n"}],
        ),
        completed(
            "FileChange", id="exec-2", changes={"/u": diff, "/d": {"type": "delete", "content": "gone"}}
        ),
        output([{"text": "Script completed\nOutput:\n"}, {"text": '{"output": "text"}'}], "s"),
    ]


def test_the_work_of_a_script_comes_from_its_events(tmp_path):
    session = stored(tmp_path, script())
    assert (session.texts("command"), session.texts("tool-output")) == (["show n"], ["text"])
    assert (session.texts("files"), session.texts("edit")) == (["/srv/my mill/n", "/u", "/d"], ["a", "gone"])


@pytest.mark.parametrize(
    "request_",
    [
        item("custom_tool_call", name="apply_patch", call_id="c", input=PATCH),
        call("shell", command=["apply_patch", PATCH]),
        call("exec_command", cmd=f"apply_patch <<'EOF'\n{PATCH}\nEOF"),
    ],
)
@pytest.mark.parametrize(("text", "failed"), [("Success.", False), ("apply_patch verification failed", True)])
def test_a_patch_gives_its_spans_and_whether_it_applied(tmp_path, request_, text, failed):
    records = table(stored(tmp_path, [request_, output(text)]), "new_text", "path", "failed")
    assert records[1] == ("edit", "teeth = 8", "teeth = 9", "/srv/mill/gear.py", failed)


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("cat a 'b c' 2>&1 > out", ["/w/a", "/w/b c"]),
        ("nl -ba ../a | sed -n '1,20p'", ["/a"]),
        ("cd src && sed -n '/x;/p' a; head -n 5 b\ntail -20 /c", ["/w/src/a", "/w/src/b", "/c"]),
        ("sed -i s/a/b/ a; echo cat b; git log | head -n 3", []),
        ("cat > a <<EOF\ncat b\nEOF", []),
        ("cat *.py $FILE", []),
    ],
)
def test_plain_read_commands_open_files(tmp_path, command, files):
    assert stored(tmp_path, [call("exec_command", cmd=command, workdir="/w")]).texts("files") == files


def test_a_command_that_the_user_ran_is_one_command(tmp_path):
    result = "<result>\nExit code: 7\nDuration: 0.1 seconds\nOutput:\nno</result>"
    message = says(
        "user", f"<user_shell_command>\n<command>\nfg\n</command>\n{result}\n</user_shell_command>"
    )
    session = stored(tmp_path, [ran("u", "fg", "no", 7, source="user_shell"), message])
    assert table(session, "exit_code") == [("command", "fg", 7), ("tool-output", "no", 7)]


def test_a_compaction_keeps_the_old_turns_and_an_undo_drops_its_own(tmp_path):
    entries = [
        says("user", "one"),
        says("assistant", "Oiled.") | {"metadata": {"compaction_output": True}},
        record("compacted", message="Another language model started to solve this problem:\nOiled."),
        *[says("user", "two"), says("assistant", "oops"), event("thread_rolled_back", num_turns=1)],
    ]
    assert table(stored(tmp_path, entries), "tool") == [
        ("user", "one", None),
        ("summary", "Oiled.", "compaction"),
    ]


def test_a_subagent_has_its_task_and_parent_and_a_guardian_run_is_left_out(tmp_path):
    text = "Message Type: NEW_TASK\nSender: /root\nPayload:\ncount sacks"
    task = item("agent_message", author="/root", recipient="/root/a", content=[{"text": text}])
    spawn = {"thread_spawn": {"parent_thread_id": THREAD, "agent_role": "explorer"}}
    child = stored(tmp_path, [task], CHILD, session_id=THREAD, source={"subagent": spawn})
    assert table(child) == [("user", "count sacks")]
    assert (child.session.parent, child.session.relation, child.session.agent) == (
        THREAD,
        "subagent",
        "explorer",
    )
    assert not stored(tmp_path, [says("user", "judge")], source={"subagent": {"other": "guardian"}}).records


def test_a_fork_leaves_out_copied_turns_only_while_the_parent_exists(tmp_path):
    shared = [event("task_started", turn_id=made(1)), says("user", "first")]
    own = [event("task_started", turn_id=made(11)), says("user", "mine")]
    entries = [record("session_meta", id=THREAD), *shared, *own]
    assert stored(tmp_path, entries, CHILD, forked_from_id=THREAD).texts("user") == ["first", "mine"]
    rollout(tmp_path, shared)
    fork = stored(tmp_path, entries, CHILD, forked_from_id=THREAD)
    assert (fork.texts("user"), fork.session.parent, fork.session.relation) == (["mine"], THREAD, "fork")


def test_a_new_title_reads_no_rollout_and_makes_no_session(tmp_path):
    rollout(tmp_path, [says("user", "hi")])
    history = History(plugin, tmp_path)
    names = [(THREAD, "Old"), (THREAD, "New"), (CHILD, "Gone")]
    save(tmp_path / ".codex/session_index.jsonl", [{"id": id_, "thread_name": name} for id_, name in names])
    assert history.update() == 0
    assert [(s.session.title, s.texts("user")) for s in history.sessions.values()] == [("New", ["hi"])]


def test_an_archived_and_compressed_rollout_is_the_same_source(tmp_path):
    def keys():
        return [source.key for place in plugin.discover(Environment(tmp_path)) for source in place.sources]

    path = rollout(tmp_path, [says("user", "hi")])
    before, packed = keys(), tmp_path / ".codex/archived_sessions" / f"{path.name}.zst"
    packed.parent.mkdir()
    packed.write_bytes(zstd.compress(path.read_bytes()))
    path.unlink()
    assert keys() == before
    assert History(plugin, tmp_path).sessions[THREAD].texts("user") == ["hi"]


def test_files_without_an_envelope_are_read(tmp_path):
    message = says("user", "<environment_context>\n<cwd>/old</cwd>", "hi")["payload"]
    folder = tmp_path / ".codex/sessions"
    save(folder / "rollout-a.jsonl", [{"id": "lines"}, {"record_type": "state"}, message])
    save(folder / "rollout-b.json", [{"session": {"id": "whole"}, "items": [message]}])
    history = History(plugin, tmp_path)
    found = {name: (s.session.cwd, s.texts("user")) for name, s in history.sessions.items()}
    assert (found, history.skipped) == ({"lines": ("/old", ["hi"]), "whole": ("/old", ["hi"])}, {})


def test_bad_and_unknown_lines_cost_only_themselves(tmp_path):
    path = rollout(tmp_path, [item("message"), item("novel"), item("reasoning"), says("user", "kept")])
    path.write_bytes(b"x" + path.read_bytes())
    history = History(plugin, tmp_path)
    assert history.skipped == {"malformed": 2, "unknown record": 1}
    assert history.sessions[THREAD].texts("user") == ["kept"]


def test_variables_choose_the_homes(tmp_path):
    for root in ".codex", "work", "Library/Developer/Xcode/CodingAssistant/codex":
        rollout(tmp_path, [says("user", "hi")], root[:4], root)
    assert set(History(plugin, tmp_path).sessions) == {".cod"}
    assert set(History(plugin, tmp_path, "darwin", CODEX_HOME="~/work").sessions) == {"work", "Libr"}
    assert set(History(plugin, tmp_path, "darwin", DEJA_CODEX_ROOT="~/work").sessions) == {"work"}


def test_a_thread_resumes_under_its_own_home():
    target, path = plugin.install_target(Environment(Path("/h"))), Path("/work/sessions/2026/r.jsonl")
    assert target.resume(Session("t"), path) == Launch(
        ["codex", "resume", "t"], {"CODEX_HOME": str(Path("/work"))}
    )
    assert not target.resume(Session("t"), Path("/h/.codex/sessions/r.jsonl")).variables
    assert target.resume(Session("t", relation=Relation.SUBAGENT), path) is None
    assert target.start("exec").arguments == ["codex", "--", "exec"]


ENTRIES = [
    *long_command(ran("c", "mill", "start end", 4)),
    *script(),
    says("user", "again"),
    says("assistant", "done"),
    event("agent_message", message="done"),
    event("thread_rolled_back", num_turns=1),
    record("turn_context", cwd="/srv/mill/sub", model=3),
    call("shell", command=7),
    record("event_msg"),
]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.sampled_from([[entry] for entry in ENTRIES] + [long_command(), script()]), max_size=10))
def test_any_growing_rollout_reads_as_it_does_whole(tmp_path_factory, pieces):
    home = tmp_path_factory.mktemp("home")
    assert_resumes(plugin, home, rollout(home, itertools.chain(*pieces)), step=173)


class TestConformance(Conformance):
    plugin = plugin

    def sample(self, home):
        rollout(
            home,
            [
                says("user", "why does the build fail?"),
                *long_command(ran("c", "mill", "start end", 4)),
                says("assistant", "done"),
            ],
        )


@pytest.mark.parametrize(
    ("tool", "printed", "kept"),
    [
        ("exec", '{"content":[{"type":"text","text":""}]}', []),
        ("exec", '{"content":[{"type":"text","text":"a\\nb"}],"isError":false}\nc', ["a\nb\nc"]),
        ("exec", '{"content":[1,2]}', ['{"content":[1,2]}']),
        ("exec", '{"content":[{"type":"te', ['{"content":[{"type":"te']),
        ("shell", '{"content":[{"type":"text"}]}', ['{"content":[{"type":"text"}]}']),
    ],
)
def test_an_mcp_result_is_its_text_without_the_wrapper(tmp_path, tool, printed, kept):
    session = stored(tmp_path, [call(tool, command="cat r"), output(f"Script completed\nOutput:\n{printed}")])
    assert session.texts("tool-output") == kept
