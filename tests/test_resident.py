"""The resident process, through the installed command."""

import json
import os
import shutil
import signal
import socket
import stat
import struct
import subprocess
import sys
import time

import pytest
from deja_host.resident import protocol
from home import DEJA


@pytest.fixture
def home(home):
    del home.variables["DEJA_RESIDENT"]
    yield home
    home.spawn("stop")


def resident(home):
    """Its process id; None if there is none."""
    for entry in os.scandir("/proc"):
        try:
            if entry.name.isdigit() and f"server\0{home.store}\0" in open(f"{entry.path}/cmdline").read():  # noqa: SIM115
                return int(entry.name)
        except OSError:
            continue
    return None


def ended(home):
    deadline = time.monotonic() + 30
    while resident(home) and time.monotonic() < deadline:
        time.sleep(0.05)
    return resident(home) is None


def found(home, query, **options):
    result = home.spawn("search", "--json", query, **options)
    assert result.status == 0, result.err
    return [hit["session"]["id"] for hit in json.loads(result.out)["hits"]]


pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds the process through /proc")


def test_it_starts_by_itself_answers_as_the_caller_would_and_stops(home):
    session = home.session("the pool is exhausted")
    home.spawn("index")
    assert stat.S_IMODE((home.store / "resident.sock").stat().st_mode) == 0o600
    first = resident(home)
    for arguments, options in [
        (["pool"], {}),
        (["show", session.id], {"TZ": "Asia/Tokyo"}),
        (["search", "-"], {"stdin": "exhausted"}),
        (["pool", "--since", "never"], {}),
        (["--help"], {}),
    ]:
        assert home.spawn(*arguments, **options) == home.spawn(*arguments, **options, DEJA_RESIDENT="0")
    assert resident(home) == first is not None
    assert "stopped" in home.spawn("stop").err
    assert ended(home)
    assert "no resident" in home.spawn("stop").err


def test_with_it_up_the_command_imports_only_the_standard_library(home):
    home.session("the pool")
    home.spawn("index")
    command = [sys.executable, "-X", "importtime", DEJA, "pool"]
    done = subprocess.run(command, env=home.variables, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()[1:]}
    assert "the pool" in done.stdout
    assert {
        name for name in imported - sys.stdlib_module_names if "customize" not in name and name[0] != "_"
    } == {"deja_host"}


def test_it_sees_a_change_at_once_also_in_a_large_history(home):
    sessions = [home.session(f"session number {number}") for number in range(70)]
    home.spawn("index")
    time.sleep(0.05)
    assert found(home, "zebra") == found(home, "zebra") == []
    sessions[3].assistant("a zebra")
    assert found(home, "zebra") == [sessions[3].id]
    time.sleep(0.5)
    assert found(home, "lion") == []
    sessions[0].assistant("a lion")  # Too old a file to be among those that are checked first.
    assert found(home, "lion") == [sessions[0].id]
    elsewhere = home.session("a giraffe", cwd="/srv/new")
    assert found(home, "giraffe") == [elsewhere.id]


def test_racing_callers_start_one_and_a_killed_one_is_replaced(home):
    session = home.session("the pool")
    home.spawn("index", DEJA_RESIDENT="0")
    racers = [home.start("pool") for _ in range(3)]
    assert all(session.id[:8] in racer.communicate()[0] for racer in racers)
    os.kill(first := resident(home), signal.SIGKILL)
    assert ended(home)
    assert found(home, "pool") == [session.id]
    assert resident(home) not in (None, first)


def test_a_caller_that_sends_nonsense_or_nothing_does_not_end_it(home):
    session = home.session("the pool")
    home.spawn("index")
    first = resident(home)
    for data in (b"", struct.pack(">Q", 3) + b"\xff\xff\xff"):
        with socket.socket(socket.AF_UNIX) as caller:
            protocol.at_socket(str(home.store), caller.connect)
            caller.sendall(data)
    assert (found(home, "pool"), resident(home)) == ([session.id], first)


def test_it_ends_when_the_installed_code_changes(home):
    session = home.session("the pool")
    (site := home.path.parent / "site").mkdir()
    home.variables["PYTHONPATH"] = str(site)
    home.spawn("index")
    assert found(home, "pool") == [session.id]
    first = resident(home)
    (site / "new-1.0.dist-info").mkdir()
    assert found(home, "pool") == [session.id]
    assert resident(home) != first


def test_it_ends_when_its_store_is_gone_and_makes_no_new_one(home):
    home.session("the pool")
    home.spawn("index")
    assert found(home, "pool")
    shutil.rmtree(home.store)
    assert ended(home)
    assert not home.store.exists()


@pytest.mark.parametrize("switch", ["0", "1"])
@pytest.mark.parametrize(("stream", "known", "status"), [("stdout", True, 0), ("stderr", False, 1)])
def test_a_closed_pipe_does_not_change_the_exit_status(home, switch, stream, known, status):
    session = home.session(*["a long message " * 2000] * 20)
    assert found(home, "message")
    with home.start("show", session.id if known else "zzzz", DEJA_RESIDENT=switch) as process:
        getattr(process, stream).close()
        other = process.stderr if known else process.stdout
        assert (other.read(), process.wait()) == ("", status)
