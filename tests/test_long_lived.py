"""A process that keeps a store open updates its tables and reuses its plans. A new one does neither."""

import os
import random
import shutil

import pytest
from deja_host.cli.console import Console
from deja_host.cli.main import run
from deja_host.operations.memory import Memory
from deja_host.settings import Settings
from deja_host.store.catalog import Catalog
from stores import configure, memory

WORDS = ["pool", "lock", "cache", "queue", "retry", "timeout"]
SEQUENCES = max(1, round(20 * float(os.environ.get("DEJA_DRILL_SCALE", "0"))))
TABLES = ["live_spans", "sources", "stored_sessions", "sessions", "session_spans"]


def contents(database):
    def rows(table):
        found = database.connection.execute(f"FROM {table}").fetchall()
        return sorted(repr([sorted(v) if isinstance(v, list) else v for v in row]) for row in found)

    return {table: rows(table) for table in TABLES}


@pytest.mark.parametrize("seed", range(SEQUENCES))
def test_it_answers_like_a_new_process_after_every_kind_of_change(home, seed, capsys, monkeypatch):
    rng, followed, follow = random.Random(seed), [], Catalog.follow
    monkeypatch.setattr(Catalog, "follow", lambda *given: followed.append(given[0]) or follow(*given))

    def text():
        return " ".join(rng.choices(WORDS, k=rng.randint(2, 6)))

    def copy(session):
        (folder := session.path.parent.with_name(f"-copy-{rng.random()}")).mkdir()
        shutil.copy(session.path, folder)

    def kept_open(*arguments, **variables):
        console = Console(Settings({**home.variables, "PWD": str(home.cwd), **variables}), None)
        console.memory = Memory(console.settings, gate)
        capsys.readouterr()
        assert run(arguments, console) == 0
        return capsys.readouterr().out

    gate = memory(home).gate
    # The first plans are made while the store is empty.
    kept_open("search", "pool")
    home.session("ballast " * 5000, cwd="/srv/other/shop")
    sessions = [home.session(text(), text()) for _ in range(3)]
    steps = [
        lambda s: s.user(text()).assistant(f"We decided on {text()}."),
        lambda s: s.edit("cart.py", text(), text()).title(text()),
        lambda s: s.keep_lines(slice(1)).user(text()),
        lambda s: sessions.append(home.session(text(), text(), cwd="/srv/third/shop")),
        lambda s: home.session(text(), text(), id=f"child{rng.random()}", parent=s),
        lambda s: home.session(text(), text(), id=s.id, cwd=f"/srv/{rng.random()}"),
        copy,
        lambda s: home.run("promote", s.id, "--state", "rejected", "--note", text()),
        lambda s: home.ok("forget", "--session", home.session(text()).id),
        lambda s: configure(home, "exclude", rng.choice(["third", ""])),
        lambda s: home.ok("index"),
    ]
    questions = [
        lambda: ([*rng.sample(WORDS, 2)], {}),
        lambda: ([f'"{rng.choice(WORDS)} {rng.choice(WORDS)}"', "--project", "other"], {}),
        lambda: (["why did we lock the pool", "--session", rng.choice(sessions).id], {}),
        lambda: (["pool", "--role", "edit"], {"DEJA_INDEX_EDITS": rng.choice("01")}),
        lambda: (["cache"], {"DEJA_INCLUDE_SUBAGENTS": "0"}),
    ]
    for step in rng.sample(steps, len(steps)):
        step(rng.choice(sessions))
        for question in rng.sample(questions, 2):
            arguments, variables = question()
            line = "search", "--json", "--explain", *arguments
            assert kept_open(*line, **variables) == home.ok(*line, **variables)
        fresh = memory(home)
        assert contents(Memory(fresh.settings, gate).view()) == contents(fresh.view())
        assert gate.store.readings == fresh.store.readings
    assert len([catalog for catalog in followed if catalog._database is gate.store.database]) >= 5
