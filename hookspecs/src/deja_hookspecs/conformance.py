"""The conformance kit: a pytest plugin with the checks that every deja plugin must pass.

    class TestConformance(Conformance):
        plugin = deja_plugin_acme

        def sample(self, home):
            ...  # write a small history below `home`, where the harness would

Checks of hooks that the plugin lacks are left out. Those of rules and wiring run the `deja` command.
"""

import importlib.metadata
import os
import pickle
import random
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import orjson
import pluggy
import pytest
from attrs import astuple

from . import API_VERSION, ENTRY_POINT_GROUP, Environment, Hookspecs, Role, Source, Step, _samples
from .testing import History, assert_resumes, regrow

_NEEDS: dict[object, str] = {}
# A shorter text could stand in a cursor by chance.
_TELLING_LENGTH = 8
_SHUFFLES = 8
_WHEN = 1_500_000_000


def _needs[Check: Callable[..., None]](hook: str) -> Callable[[Check], Check]:
    def register(check: Check) -> Check:
        _NEEDS[check] = hook
        return check

    return register


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--deja", metavar="PATH", help="the deja command; by default the one beside Python")


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: pytest.Collector, name: str) -> list[pytest.Item] | None:
    owner = getattr(collector, "cls", None)
    if owner and issubclass(owner, Conformance) and name.startswith("test_"):
        hook = _NEEDS.get(getattr(owner, name))
        if hook and not hasattr(owner.plugin, hook):
            return []
    return None


def _said(history: History) -> dict[str, list[tuple[str, str]]]:
    return {name: [(r["role"], r["text"]) for r in s.records] for name, s in history.sessions.items()}


def _assert_no_text(history: History, texts: set[str]) -> None:
    for checkpoint in history.checkpoints:
        kept = orjson.loads(orjson.dumps([checkpoint.cursor, dict(checkpoint.skipped)]))
        for value in _samples.strings(kept):
            leaked = [text for text in texts if text in value]
            assert not leaked, "a checkpoint is stored unredacted, so it must hold no transcript text"


class Conformance:
    """Subclass this under a name that begins with `Test`."""

    #: The module that the plugin's entry point names.
    plugin: ModuleType

    def sample(self, home: Path) -> object:
        """Write a sound history below `home`: a few turns, with a prompt and some tool calls."""
        raise NotImplementedError("a plugin that reads history needs a `sample`")

    def grow(self, home: Path) -> object:
        """Add a turn to the sample. Only a database needs this: the kit regrows files by itself."""
        raise NotImplementedError("a sample with a database needs a `grow`")

    @pytest.fixture
    def empty_home(self, tmp_path: Path) -> Path:
        (home := tmp_path / "a home").mkdir()
        return home

    @pytest.fixture
    def sample_home(self, empty_home: Path) -> Path:
        self.sample(empty_home)
        return empty_home

    @pytest.fixture
    def harness(self) -> str:
        points = importlib.metadata.entry_points(group=ENTRY_POINT_GROUP, module=self.plugin.__name__)
        if not points:
            pytest.skip(f"no installed entry point in {ENTRY_POINT_GROUP} names {self.plugin.__name__}")
        return min(points.names)

    @pytest.fixture
    def deja(self, request: pytest.FixtureRequest, empty_home: Path) -> Callable[..., str]:
        named = request.config.getoption("--deja")
        command = os.path.abspath(named) if named else shutil.which("deja", path=Path(sys.executable).parent)
        if not command:
            pytest.skip("the deja command is not installed")
        variables = {
            **{name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "SYSTEMR"))},
            **dict.fromkeys(("HOME", "USERPROFILE"), str(empty_home)),
            "PATH": os.defpath,
            "DEJA_RESIDENT": "0",
        }

        def run(*arguments: str) -> str:
            done = subprocess.run(
                [command, *arguments], env=variables, cwd=empty_home, capture_output=True, check=False
            )
            assert done.returncode == 0, done.stderr.decode(errors="replace")
            return done.stdout.decode()

        return run

    def _sources(self, home: Path) -> list[Source]:
        sources = list(History(self.plugin, home).sources.values())
        assert sources, "discover finds nothing in the sample"
        return sources

    def test_the_hooks_fit_their_specs(self) -> None:
        assert getattr(self.plugin, "API_VERSION", None) == API_VERSION
        manager = pluggy.PluginManager("deja")
        manager.add_hookspecs(Hookspecs)
        manager.register(self.plugin)
        manager.check_pending()
        marked = {name for name, hook in vars(manager.hook).items() if hook.get_hookimpls()}
        assert marked == {name for name in vars(manager.hook) if hasattr(self.plugin, name)}, "use @hookimpl"
        assert marked, "the plugin has no hook"

    @_needs("discover")
    @pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
    def test_an_empty_home_has_places_but_no_sources(self, empty_home: Path, platform: str) -> None:
        places = list(self.plugin.discover(Environment(empty_home, {}, platform, (empty_home,))))
        assert places, "discover must name its places even if they are missing"
        assert [place.path for place in places if not place.path.is_relative_to(empty_home)] == []
        assert [source for place in places for source in place.sources] == []
        assert _samples.snapshot(empty_home) == {}

    @_needs("parse")
    def test_the_sample_follows_the_schema(self, sample_home: Path) -> None:
        history = History(self.plugin, sample_home)
        assert not history.skipped, "nothing in a sound sample may be skipped"
        assert any(stored.texts(Role.USER) for stored in history.sessions.values()), "no prompt was read"
        for stored in history.sessions.values():
            *facts, started, updated = astuple(stored.session)
            assert stored.session.id
            assert all(isinstance(fact, str | None) for fact in facts)
            assert all(isinstance(time, int | None) for time in (started, updated))
            assert {record["role"] for record in stored.records} <= set(Role)
        for place in self.plugin.discover(history.env):
            for source in place.sources:
                assert source.path.is_relative_to(place.path), "a source must lie in its Location"
                assert pickle.loads(pickle.dumps(source)) == source

    @_needs("parse")
    def test_identity_is_stable(self, sample_home: Path) -> None:
        history = History(self.plugin, sample_home)
        again, keys = History(self.plugin, sample_home), set(history.sources)
        assert (history.sessions, history.sources) == (again.sessions, again.sources)
        for path in sample_home.rglob("*"):
            os.utime(path, (_WHEN, _WHEN))
        history.update()
        assert set(history.sources) == keys, "a key must not depend on a file's time"
        assert _said(history) == _said(History(self.plugin, sample_home)) == _said(again)

    @_needs("parse")
    def test_a_resumed_parse_equals_a_whole_one_and_keeps_no_text(self, sample_home: Path) -> None:
        history = History(self.plugin, sample_home)
        found: set[Any] = {stored.session.title for stored in history.sessions.values()}
        for record in (r for s in history.sessions.values() for r in s.records if r["role"] != Role.FILES):
            found |= {record["text"], record["new_text"]}
        texts = {text for text in found if text and len(text) >= _TELLING_LENGTH}
        assert texts, f"the sample needs a text of {_TELLING_LENGTH} characters or more"
        _assert_no_text(history, texts)

        paths = [source.path for source in self._sources(sample_home)]
        files = [path for path in paths if not _samples.is_database(path)]
        for path in files:
            for partial in regrow(self.plugin, sample_home, path, _samples.cuts(path.read_bytes())):
                _assert_no_text(partial, texts)
        if files != paths:
            before = _said(history)
            self.grow(sample_home)
            history.update()
            whole = History(self.plugin, sample_home)
            assert _said(whole) != before, "`grow` added nothing"
            assert (history.sessions, history.skipped) == (whole.sessions, whole.skipped)
            _assert_no_text(history, texts)

    @_needs("parse")
    def test_lines_in_any_order_resume_too(self, sample_home: Path) -> None:
        chance = random.Random(0)
        if not (logs := [s.path for s in self._sources(sample_home) if s.path.suffix == ".jsonl"]):
            pytest.skip("the sample has no JSONL source")
        for path in logs:
            # The first line is often a header.
            lines = path.read_bytes().splitlines(keepends=True)
            for _ in range(_SHUFFLES):
                path.write_bytes(b"".join([lines[0], *chance.choices(lines[1:] or lines, k=8)]))
                assert_resumes(self.plugin, sample_home, path, step=chance.randrange(90, 300))

    @_needs("parse")
    def test_a_torn_record_is_survived_and_read_once_it_is_whole(self, sample_home: Path) -> None:
        clean = _said(History(self.plugin, sample_home))
        for source in self._sources(sample_home):
            history = History(self.plugin, sample_home)
            for _ in _samples.tear(source.path):
                History(self.plugin, sample_home)
                history.update()
            history.update()
            assert _said(History(self.plugin, sample_home)) == clean
            if not _samples.is_database(source.path):
                assert (_said(history), history.skipped) == (clean, {})

    @_needs("parse")
    def test_unknown_records_cost_only_themselves(self, sample_home: Path) -> None:
        clean = _said(History(self.plugin, sample_home))
        changed = [s.path for s in self._sources(sample_home) if _samples.add_foreign_records(s.path)]
        if not changed:
            pytest.skip("the sample has no JSON, JSONL or SQLite source")
        damaged = History(self.plugin, sample_home)
        assert _said(damaged) == clean
        if any(path.suffix == ".jsonl" for path in changed):
            assert damaged.skipped, "lines that cannot be read must be counted"

    @_needs("parse")
    def test_sources_are_never_modified(self, sample_home: Path) -> None:
        paths = [sample_home, *sample_home.rglob("*")]
        for path in paths:
            os.utime(path, (_WHEN, _WHEN))
        before = _samples.snapshot(sample_home)
        assert History(self.plugin, sample_home).sessions
        assert _samples.snapshot(sample_home) == before
        # A folder's time also betrays a file that was made and removed again.
        assert [path for path in paths if path.stat().st_mtime != _WHEN] == []

    @_needs("redact_rule")
    def test_the_rules_meet_their_examples(self, deja: Callable[..., str], harness: str) -> None:
        assert list(self.plugin.redact_rule())
        loaded = {plugin["name"]: plugin for plugin in orjson.loads(deja("plugins", "--json"))["plugins"]}
        assert loaded[harness].get("error") is None

    @_needs("install_target")
    def test_uninstalling_undoes_installing(
        self, deja: Callable[..., str], harness: str, empty_home: Path
    ) -> None:
        if hasattr(self.plugin, "parse"):
            self.sample(empty_home)
        before = _samples.snapshot(empty_home)
        target = self.plugin.install_target(Environment(empty_home))
        assert _samples.snapshot(empty_home) == before, "a plugin describes, and only the host writes"
        if not (pieces := [*target.wiring, *target.auto]):
            pytest.skip("the target has nothing to install")
        deja("install", f"{harness}-auto", "--no-index")
        assert [p.path for p in pieces if not isinstance(p, Step) and not p.path.is_file()] == []
        deja("uninstall", harness)
        assert _samples.snapshot(empty_home) == before
