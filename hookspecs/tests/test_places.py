import os
import pickle
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from attrs import evolve
from deja_hookspecs import (
    Environment,
    Source,
    open_sqlite,
    sqlite_columns,
    sqlite_source,
    stamp,
    walk,
    walk_entries,
)

HOME = Path("/h")


def test_walk_lists_each_visible_file_once_in_order(tmp_path):
    for name in ("b.log", "a/c.log", "a/d/deep.log", ".git/e.log", "f.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a/loop").symlink_to(tmp_path)
    (tmp_path / "broken.log").symlink_to("nowhere")
    assert [path.name for path in walk(tmp_path, ".log")] == ["c.log", "deep.log", "b.log"]
    assert [path.name for path in walk(tmp_path, ".log", depth=1)] == ["c.log", "b.log"]
    assert list(walk(tmp_path / "missing", ".log")) == []


def test_a_source_named_by_text_is_the_one_named_by_its_path(tmp_path):
    (tmp_path / "a.jsonl").write_text("{}")
    (entry,), (path,) = walk_entries(tmp_path, ".jsonl"), walk(tmp_path, ".jsonl")
    source = Source(entry.path)
    assert {source, Source(path=path)} == {source}
    assert (source.path, source.key, source.stamp) == (path, str(path), stamp(path))
    assert evolve(source, path=path.parent).path == tmp_path
    assert pickle.loads(pickle.dumps(source)).path == path


def test_an_empty_file_is_stamped_like_a_missing_one(tmp_path):
    (tmp_path / "empty").touch()
    assert stamp(tmp_path / "empty") == stamp(tmp_path / "missing")


@pytest.fixture
def writer(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a #1.db", isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE t(x); PRAGMA wal_checkpoint")
        yield database


@pytest.mark.parametrize("name", ["a #1.db", "link.db"])
def test_rows_in_the_log_are_noticed_and_read_as_of_one_moment(tmp_path, writer, name):
    (tmp_path / "link.db").symlink_to("a #1.db")
    before = sqlite_source(tmp_path / name).stamp
    writer.execute("INSERT INTO t VALUES (CAST(x'61ff' AS TEXT))")
    assert sqlite_source(tmp_path / name).stamp != before
    with open_sqlite(tmp_path / name) as database:
        assert (sqlite_columns(database, "t"), sqlite_columns(database, "u")) == ({"x"}, set())
        writer.execute("INSERT INTO t VALUES ('later')")
        assert [row["x"] for row in database.execute("SELECT x FROM t")] == ["a\ufffd"]


def test_reading_changes_nothing_in_or_beside_a_database(tmp_path, writer):
    writer.close()
    with open_sqlite(tmp_path / "a #1.db") as database:
        with pytest.raises(sqlite3.OperationalError, match="readonly"):
            database.execute("INSERT INTO t VALUES (1)")
        assert os.listdir(tmp_path) == ["a #1.db"]


def test_root_variables_replace_the_defaults():
    variables = {"DEJA_A_B_ROOT": "~/x", "DEJA_A_B_ROOTS": os.pathsep.join(["/y", "", "/h/x"])}
    assert Environment(HOME, variables).roots("a-b", [HOME]) == [HOME / "x", Path("/y")]
    assert Environment(HOME, {"DEJA_A_ROOT": " "}).roots("a", [None, HOME, HOME]) == [HOME]


def test_consulted_variables_name_the_same_places_from_any_folder():
    env = Environment(HOME, {"PWD": "/work", "ONE": "one", "MANY": f"a{os.pathsep}/b", "TOKEN": "secret"})
    assert (env.path("ONE"), env.paths("MANY")) == (Path("/work/one"), [Path("/work/a"), Path("/b")])
    assert env.consulted == {"ONE": "/work/one", "MANY": f"/work/a{os.pathsep}/b"}


@pytest.mark.parametrize(
    ("platform", "folder"),
    [("linux", ".config"), ("darwin", "Library/Application Support"), ("win32", "AppData/Roaming")],
)
def test_app_data_follows_the_platform(platform, folder):
    assert Environment(HOME, {}, platform).app_data == HOME / folder
