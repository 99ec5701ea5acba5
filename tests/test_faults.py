"""Damaged and missing files, and a disk without room."""

import json
import random
import resource
import subprocess
import tarfile
from pathlib import Path

import duckdb
import pytest
from deja_host.indexing.refresh import Effort
from deja_host.store.damage import fault
from home import DEJA
from stores import memory, on_disk, segments, spoil


def noise(seed, size):
    return random.Random(seed).randbytes(size // 2).hex(" ", 4)


def set_aside(home):
    return list(home.store.glob("damaged/*"))


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:5000])])
def test_the_sources_of_a_lost_segment_are_read_again(home, harm):
    session = home.session("early turn")
    home.ok("index")
    session.assistant("late turn")
    home.ok("index")
    harm(lost := segments(home)[0])
    left = lost.read_bytes() if lost.exists() else b""
    answer = home.search("early")
    assert (answer["total"], "set aside" in answer["incomplete"][0]) == (1, True)
    assert home.texts(session) == ["early turn", "late turn"]
    assert [(path.name, path.read_bytes()) for path in set_aside(home)] == [(lost.name, left)]
    assert lost.name in home.run("sources").err


@pytest.mark.parametrize(("command", "keep_time"), [("show", True), ("search", False)])
def test_what_is_readable_in_a_damaged_segment_is_saved(home, command, keep_time):
    gone, present = home.session("zebra decision", "okapi answer"), home.session("tapir matters")
    for number in range(6):
        gone.run(f"make {number}", noise(number, 30_000))
    home.ok("index")
    gone.path.unlink()
    spoil(segments(home)[0], "records", "bulk", keep_time)
    result = home.run(command, gone.id if command == "show" else "zebra")
    assert (result.status, "zebra decision" in result.out, "set aside" in result.err) == (0, True, True)
    assert home.texts(gone, "command") == [f"make {number}" for number in range(6)]
    assert home.texts(present) == ["tapir matters"]
    home.ok("forget", "--session", gone.id)
    assert len(set_aside(home)) == 1
    assert "zebra" not in on_disk(home)


def test_a_command_that_meets_damage_keeps_its_standard_input(home):
    session = home.session("one")
    for number in range(6):
        session.run(f"make {number}", "zebra " + noise(number, 30_000))
    home.ok("index")
    spoil(segments(home)[0], "records", "bulk")
    result = home.run("search", "--role", "tool-output", "-", stdin="zebra")
    assert (result.status, session.id[:8] in result.out, "set aside" in result.err) == (0, True, True)


def test_damage_is_found_in_any_block_that_a_lookup_needs(home):
    home.session("zebra", "okapi", "tapir")
    home.ok("index")
    (path,) = segments(home)
    data, failing = path.read_bytes(), 0
    for offset in range(3 * 4096 + 100, len(data), 16384):
        path.write_bytes(data[:offset] + b"\xa5" * 64 + data[offset + 64 :])
        try:
            with duckdb.connect(path, read_only=True) as database:
                ((rid,),) = database.execute("SELECT max(rid) FROM records").fetchall()
                database.execute("FROM records WHERE rid = ?", [rid]).fetchall()
        except duckdb.Error:
            failing += 1
            assert fault(path) == "damaged"
    assert failing > 2


def test_forget_names_a_damaged_segment_that_it_cannot_search(home):
    session = home.session("zebra")
    home.ok("index")
    with segments(home)[0].open("r+b") as file:
        file.write(bytes(12_288))
    assert "may still hold the text" in home.run("forget", "--session", session.id).err


def test_a_hook_answers_from_the_sound_segments_and_changes_nothing(home):
    home.session("first")
    home.ok("index")
    home.session("second")
    home.ok("index")
    segments(home)[0].write_bytes(b"rubble")
    caller = memory(home, "auto")
    caller.refresh(Effort.NONE)
    assert "damaged" in caller.harm[0]
    assert (caller.view().rows("gate/size")[0]["sessions"], set_aside(home)) == (1, [])


@pytest.mark.parametrize(
    "content", ["", '{"format": 1}', '{"format": 1, "segments": [{"name": "../x"}]}', None]
)
def test_a_corrupt_or_stale_manifest_loses_nothing(home, content):
    session, manifest = home.session("first"), home.store / "segments.json"
    home.ok("index")
    stale = manifest.read_text()
    session.assistant("second")
    home.ok("index")
    session.path.unlink()
    manifest.write_text(stale if content is None else content)
    home.ok("index")
    assert home.texts(session) == ["first", "second"]


def test_without_room_index_says_so_and_search_still_answers(home):
    session = home.session("stored turn")
    home.ok("index")
    session.assistant("unsaved turn")
    before = segments(home)

    def cramped(*arguments):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

        return subprocess.run(
            [DEJA, *arguments],
            env=home.variables,
            preexec_fn=limit,
            capture_output=True,
            text=True,
            check=False,
        )

    refusal = cramped("index")
    assert (refusal.returncode, refusal.stderr) == (
        1,
        f"deja: cannot write to the store in {home.store}: File too large\n",
    )
    assert json.loads(cramped("--json", "unsaved").stdout)["total"] == 1
    assert (segments(home), list(home.store.glob("*draft*"))) == (before, [])


@pytest.mark.parametrize("name", ["segments.json", "00000001-00000001-00000000.v2.duckdb"])
def test_no_file_is_made_in_a_store_of_a_newer_format(home, name):
    session = home.session("anything")
    configured = home.store / name
    configured.parent.mkdir(parents=True)
    configured.write_text('{"format": 2}')
    for command in (("index",), ("anything",), ("forget", "--session", session.id), ("remember", "this")):
        assert "upgrade deja" in home.refuses(*command)
    assert list(home.store.iterdir()) == [configured]


def test_a_store_of_format_1_always_opens(home):
    with tarfile.open(Path(__file__).with_name("fixtures") / "store-format-1.tar.xz") as archive:
        archive.extractall(home.store, filter="data")
    shown = home.json("show", "first")["session"]
    assert (shown["title"], shown["project"], shown["touched"]) == (
        "Pool size",
        "shop",
        ["/srv/shop/pool.py"],
    )
    assert [(message["role"], message["text"]) for message in shown["messages"]] == [
        ("user", "why does the pool run dry"),
        ("command", "make test"),
        ("tool-output", "error: pool exhausted"),
        ("files", "/srv/shop/pool.py"),
        ("edit", "size = 5"),
        ("assistant", "We chose a pool of twenty."),
    ]
    assert (home.found("twenty"), home.found("abandoned"), home.found("errand")) == (
        ["first"],
        [],
        ["helper"],
    )
