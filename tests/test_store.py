"""The store's promises, through the command."""

import json
import os
import stat
import time

from deja_host.indexing import writer
from stores import segments, stored_text

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


def test_no_secret_is_stored_in_any_role_or_title(home):
    session = home.session(f"use {TOKEN}", f"ok {TOKEN}").title(f"key {TOKEN}")
    session.run(f"login {TOKEN}", "x " * 24_565 + TOKEN + " y" * 20_000).edit(f"{TOKEN}.txt", TOKEN, TOKEN)
    session.call("Bash", command=f"still running with {TOKEN}")
    home.ok("index")
    stored = stored_text(home)
    assert "still running with [redacted:" in stored
    assert not any(TOKEN[n : n + 8].lower() in stored for n in range(4, len(TOKEN) - 8))


def test_only_the_owner_can_read_the_store(home):
    home.session("private")
    assert home.spawn("index").status == 0
    made = [home.path / ".local", *(home.path / ".local").rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in made} == {0o600, 0o700}
    assert sorted(path.name for path in home.path.iterdir()) == [".claude", ".local"]


def test_a_deleted_transcript_stays_through_rebuilds_and_a_lost_manifest(home):
    gone, other = home.session("the vanished decision", "noted"), home.session("another matter")
    home.ok("index")
    gone.path.unlink()
    home.ok("index", "--rebuild")
    (home.store / "segments.json").unlink()
    assert home.texts(gone) == ["the vanished decision", "noted"]
    assert home.texts(other) == ["another matter"]
    assert "gone; deja keeps the session" in home.ok("show", gone.id)
    assert "1 session kept" in home.ok("sources")


def test_an_append_stores_only_the_new_turn(home):
    session = home.session("the earlier turn")
    home.ok("index")
    (first,) = segments(home)
    session.assistant("the later turn")
    assert home.found("later") == [session.id]
    first.unlink()
    assert "later" in stored_text(home)
    assert "earlier" not in stored_text(home)


def test_nothing_is_written_when_nothing_changed(home):
    home.session("steady")
    home.ok("index")
    before = {path: path.stat().st_mtime_ns for path in home.store.iterdir()}
    home.ok("steady")
    assert {path: path.stat().st_mtime_ns for path in home.store.iterdir()} == before


def test_a_result_that_comes_later_completes_its_command(home):
    session = home.session("run it").call("Bash", command="make check")
    assert home.texts(session) == ["run it", "make check"]
    session.result("Exit code 3\nboom", failed=True)
    messages = home.json("show", session.id)["session"]["messages"]
    assert [(m["text"], m.get("exit_code")) for m in messages] == [
        ("run it", None),
        ("make check", 3),
        ("boom", 3),
    ]


def test_a_rewind_replaces_the_abandoned_turns(home):
    session = home.session("opening", "first try", "abandoned")
    home.ok("index")
    session.keep_lines(slice(1)).assistant(
        "second try, which makes the file longer than it ever was before " * 9
    )
    assert [text[:10] for text in home.texts(session)] == ["opening", "second try"]
    assert home.found("abandoned") == []


def test_turns_that_a_compaction_drops_are_kept_once(home):
    session = home.session("opening", "early answer", "late question")
    whole = session.path.read_bytes()
    home.ok("index")
    session.keep_lines(slice(2, None)).assistant("late answer")
    expected = ["opening", "early answer", "late question", "late answer"]
    assert home.texts(session) == expected
    home.ok("index", "--rebuild")
    assert home.texts(session) == expected
    session.path.write_bytes(whole + session.path.read_bytes().splitlines(keepends=True)[-1])
    assert home.texts(session) == expected


def test_an_emptied_transcript_loses_nothing(home):
    session = home.session("opening", "answer")
    home.ok("index")
    session.path.write_bytes(b"")
    home.ok("index", "--rebuild")
    assert home.texts(session) == ["opening", "answer"]


def test_repeated_turns_are_all_kept(home):
    session = home.session("again", "done", "again", "done")
    assert home.texts(session) == ["again", "done", "again", "done"]


def test_two_sessions_with_one_id_stay_apart_but_a_copy_shows_once(home):
    first = home.session("same opening", "about apples", id="twin")
    home.session("same opening", "about pears", id="twin", cwd="/srv/other", day="2026-06-02")
    assert (home.found("apples"), home.found("pears")) == (["twin"], ["twin~2"])
    moved = first.path.parent.with_name("-moved")
    first.path.parent.rename(moved)
    first.path = moved / first.path.name
    first.user("more apples")
    assert home.found("apples") == ["twin"]
    assert home.texts(first) == ["same opening", "about apples", "more apples"]


def test_every_profile_that_was_seen_stays_fresh(home):
    work = home.session("at work", root="work")
    assert home.found("work") == []
    assert home.found("work", CLAUDE_CONFIG_DIR="~/work") == [work.id]
    work.assistant("a later turn")
    assert home.found("later") == [work.id]


def test_own_output_is_not_indexed_again(home):
    session = home.session("a question <deja-recall>\nold lore\n</deja-recall>")
    session.run("deja lore", "[claude] old lore").run("make", "built\n<deja-recall>old lore</deja-recall>")
    assert home.texts(session) == ["a question", "deja lore", "make", "built"]


def test_a_long_text_keeps_both_ends(home):
    session = home.session("go").run("make", "start " + "é" * 200_000 + " verdict")
    (text,) = home.texts(session, "tool-output")
    assert (text[:5], text[-7:], "cut by deja" in text) == ("start", "verdict", True)
    assert len(text.encode()) <= 65536


def test_a_caller_that_cannot_write_still_finds_new_turns(home, monkeypatch):
    session = home.session("stored turn")
    home.ok("index")
    session.assistant("unsaved turn")
    before = segments(home)

    def refuse(folder):  # File modes do not stop root, who runs the tests in containers.
        raise PermissionError(13, "Read-only file system")

    monkeypatch.setattr(writer, "make_folder", refuse)
    assert home.texts(session) == ["stored turn", "unsaved turn"]
    assert home.found("unsaved") == [session.id]
    assert segments(home) == before
    assert "Read-only file system" in home.refuses("index")


def test_a_newer_format_is_refused_untouched(home):
    home.session("anything")
    home.ok("index")
    manifest = home.store / "segments.json"
    manifest.write_text(newer := json.dumps(json.loads(manifest.read_text()) | {"format": 2}))
    assert "upgrade deja" in home.refuses("index", "--rebuild")
    assert (manifest.read_text(), len(segments(home))) == (newer, 1)


def test_segments_do_not_pile_up(home):
    session = home.session("turn")
    for number in range(14):
        session.assistant(f"answer {number}")
        home.ok("last")
    assert len(segments(home)) < 12
    assert len(home.texts(session)) == 15


def test_a_parallel_build_that_is_killed_leaves_no_process_and_loses_nothing(home):
    filler = "the worker retries each failed job " * 1500
    sessions = [home.session(f"marker{number}", *[filler] * 100) for number in range(6)]
    with home.start("index") as process:
        while not list(home.store.glob("*.draft")) and process.poll() is None:
            time.sleep(0.01)
        process.kill()
        # The workers hold the pipe too, so this returns only when they have ended.
        process.communicate(timeout=30)
    assert home.spawn("index").status == 0
    assert len(segments(home)) == min(2, os.process_cpu_count())
    assert not list(home.store.glob("*.draft*"))
    assert {session["id"] for session in home.json("last")["sessions"]} == {
        session.id for session in sessions
    }
