"""Bringing the store up to date with the sources."""

import secrets
from collections.abc import Sequence
from enum import IntEnum, auto
from pathlib import Path

from attrs import define, evolve, field

from deja_host.discover.plugins import Plugins
from deja_host.discover.sources import Lister, Survey, survey
from deja_host.gate.admission import Admission, read_admission
from deja_host.gate.tombstones import copies_differ
from deja_host.parse.job import Job
from deja_host.settings import Extent, Settings
from deja_host.store.snapshot import Store

from . import plan
from .erasing import settle
from .writer import SMALL_BYTES, Busy, Damaged, Progress, ReadOnly, Writer, writing

# A search waits this many seconds for another writer, and then answers from what is stored.
_PATIENCE = 2
# A caller that cannot write reads at most this much into memory.
_IN_MEMORY_BYTES = 200 << 20
# How many small segments make `index` merge them, and how many make even a search do so.
_MERGE_AT, _MERGE_AT_THE_LATEST = 6, 12


class Effort(IntEnum):
    #: Answer from what is stored, as a hook does.
    NONE = auto()
    #: Read what has changed only if that takes a moment and no other process is writing.
    SMALL = auto()
    #: Read what has changed, and never wait long for another process.
    QUICK = auto()
    #: Also retry failed sources, apply new redaction rules and merge.
    THOROUGH = auto()
    #: Also read every source again and derive everything anew. No stored session is lost.
    REBUILD = auto()


@define
class Refreshed:
    surveys: list[Survey] = field(factory=list)
    sources_read: int = 0
    #: Why the store lags behind the sources, if it does.
    behind: str | None = None
    #: A damaged or missing segment was set aside just now.
    mended: bool = False


def refresh(
    store: Store, plugins: Plugins, settings: Settings, effort: Effort, lister: Lister, progress: Progress
) -> Refreshed:
    try:
        return _refresh(store, plugins, settings, effort, lister, progress)
    except Damaged:
        return _refresh(store, plugins, settings, effort, lister, progress)


def _refresh(
    store: Store, plugins: Plugins, settings: Settings, effort: Effort, lister: Lister, progress: Progress
) -> Refreshed:
    store.sync()
    if effort is Effort.REBUILD:
        store.check()
        store.sync()
    if store.damaged and effort <= Effort.SMALL:
        return Refreshed(behind="the store awaits repair")
    if store.outdated and effort <= Effort.SMALL:
        return Refreshed(behind="the index is being built anew after an upgrade")
    if effort is Effort.NONE:
        return Refreshed()
    quick, extent = effort <= Effort.QUICK, _extent(store, settings)
    workspaces = (Path(row["cwd"]) for row in store.cached("store/workspaces"))
    result = Refreshed(survey(plugins, settings, store.manifest.profiles, workspaces, lister))
    # Listings that a lister remembered are the same objects, and compare at once.
    admission = read_admission(settings)
    unsettled = admission.digest != store.manifest.forgotten or copies_differ(settings)
    state = extent, admission, unsettled, [found.listings for found in result.surveys], plan.retry_round()
    if quick and store.in_step_with == (store.generation, *state) and not store.damaged:
        store.in_step_with = store.generation, *state
        return result
    jobs = [] if store.outdated else plan.pending(store, result.surveys, extent, admission, retry=not quick)
    if effort is Effort.SMALL and sum(job.weight for job in jobs) > SMALL_BYTES:
        result.behind = "the index is still being built"
    elif effort is Effort.SMALL and admission.digest != store.manifest.forgotten:
        result.behind = "forgotten sessions are still being removed"
    elif jobs or unsettled or store.outdated or store.damaged or (not quick and store.manifest.segments):
        try:
            patience = {Effort.SMALL: 0, Effort.QUICK: -1 if store.outdated else _PATIENCE}.get(effort, -1)
            with writing(store, patience, progress) as writer:
                result.sources_read = _update(writer, result.surveys, settings, effort)
                result.mended = writer.mended
        except Busy:
            result.behind = "another deja is still indexing"
        except ReadOnly:
            if not quick or store.outdated:
                raise
            jobs = plan.pending(store, result.surveys, extent, admission, retry=False)
            result.behind = _read_into_memory(store, jobs, extent, admission) if jobs else None
    if not (result.behind or store.damaged):
        store.in_step_with = store.generation, *state
    return result


def needs_upkeep(store: Store) -> bool:
    """Whether a thorough refresh would merge or redact again."""
    return store.under_older_rules or bool(plan.merge(evolve(store.manifest), _MERGE_AT))


def _extent(store: Store, settings: Settings) -> Extent:
    """Callers only add to what the store holds, or two of them would undo each other's work."""
    return settings.extent | (store.manifest.extent or settings.extent)


def _update(writer: Writer, surveys: Sequence[Survey], settings: Settings, effort: Effort) -> int:
    store, manifest, quick = writer.store, writer.manifest, effort <= Effort.QUICK
    stale = [s for s in manifest.segments if s.rules != store.redactor.version and not quick]
    writer.perform(plan.rewrites(stale, manifest))

    manifest.extent = extent = _extent(store, settings)
    for found in surveys:
        profiles = manifest.profiles.setdefault(found.plugin.name, [])
        profiles += [dict(profile) for profile in found.profiles if profile not in profiles]
    manifest.profiles = {harness: profiles for harness, profiles in manifest.profiles.items() if profiles}
    earlier = list(manifest.segments)
    if effort is Effort.REBUILD:
        manifest.epoch = secrets.token_hex(4)
    if manifest != store.manifest:
        writer.save()

    admission = read_admission(settings)
    jobs = plan.pending(store, surveys, extent, admission, retry=not quick)
    writer.perform(plan.reads(jobs, manifest, extent, admission))
    if (effort is Effort.REBUILD or writer.mended) and earlier:
        # What is still live in the earlier segments has no source any more.
        writer.perform(plan.leftovers(earlier, store, manifest))
    writer.perform(plan.merge(manifest, _MERGE_AT_THE_LATEST if quick else _MERGE_AT))
    settle(writer, settings)
    return len(jobs)


def _read_into_memory(store: Store, jobs: list[Job], extent: Extent, admission: Admission) -> str | None:
    from .tasks import perform

    fitting, total = [], 0
    for job in sorted(jobs, key=lambda job: job.weight):
        if (total := total + job.weight) <= _IN_MEMORY_BYTES:
            fitting.append(job)
    last = max([store.manifest.last_number, *(segment.number for segment in store.unsaved)])
    task = plan.Read(
        evolve(store.manifest, last_number=last).name_segment(), fitting, extent, admission, total
    )
    store.keep_in_memory([*store.unsaved, perform(task, store, None, lambda weight: None)])
    left = len(jobs) - len(fitting)
    return f"the store is read-only here, and {left} changed sources do not fit in memory" if left else None
