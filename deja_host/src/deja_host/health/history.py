"""Checks of the agents' stores, and of deja's own."""

import os
import shlex
import shutil
from collections.abc import Iterator

from attrs import asdict
from deja_hookspecs import Relation, stamp

from deja_host.gate.admission import split_reader
from deja_host.operations.memory import Memory
from deja_host.operations.sources import State, StoreReport, report_sources
from deja_host.parse.cleaning import clean
from deja_host.parse.job import Job
from deja_host.parse.reading import Ended, read
from deja_host.render.style import counted
from deja_host.store.damage import fault, set_aside, set_aside_folder
from deja_host.store.manifest import load_manifest
from deja_host.store.model import EVERYTHING, SPEECH_ROLES

from .findings import Section

_SAMPLE, _SAMPLE_BYTES = 10, 32 << 20
_LOW_BYTES = 200 << 20
_NEWER_READER = "run `deja update`; if that changes nothing, report the agent's version and keep its files"


def check_stores(memory: Memory) -> Section:
    reports = report_sources(memory)
    section = Section("stores", facts={"stores": [], "ingest_health": {}})
    for report in reports:
        section.facts["stores"].append(asdict(report, recurse=False) | {"state": _state(report)})
        if report.skipped or report.errors:
            health = {"malformed_lines": report.skipped.total(), "failed_files": len(report.errors)}
            section.facts["ingest_health"][report.name] = health
        if not ((plugin := memory.plugins.all.get(report.name)) and plugin.error):
            _judge(section, report)
    found = [f"{report.name} {report.indexed_sessions:,}" for report in reports if report.indexed_sessions]
    section.summary = f"sessions: {', '.join(found)}" if found else "no sessions"
    if not found and not section.findings:
        section.note("no agent history found", "see `deja sources`, and name yours in DEJA_<HARNESS>_ROOT")
    return section


def _denied(report: StoreReport) -> list[str]:
    return [path for path in report.paths if os.path.exists(path) and not os.access(path, os.R_OK)]


def _state(report: StoreReport) -> str:
    return "denied" if report.state is not State.OK and _denied(report) else report.state


def _judge(section: Section, report: StoreReport) -> None:
    name = report.name
    if denied := _denied(report):
        section.problem(
            f"{name}: may not read {denied[0]}", "give yourself read access, then run `deja index`"
        )
    elif report.errors:
        section.problem(
            f"{name}: {counted(len(report.errors), 'source')} could not be read, such as {report.errors[0]}",
            "`deja sources` lists them; make them readable, then run `deja index`",
        )
    elif report.state is State.PARSED_ZERO:
        say = section.problem if report.skipped else section.note
        say(
            f"{name}: files present, nothing parsed; they are empty, excluded or in a new format",
            _NEWER_READER,
        )
    elif report.unparsed:
        files = counted(len(report.unparsed), "file")
        section.problem(
            f"{name}: {files} present, nothing parsed, such as {report.unparsed[0]}", _NEWER_READER
        )
    elif report.skipped:
        reasons = ", ".join(f"{count:,} {why}" for why, count in report.skipped.most_common(5))
        section.note(f"{name}: skipped {reasons}", f"if turns are missing, {_NEWER_READER}")


def check_index(memory: Memory) -> Section:
    size = memory.view().rows("gate/size")[0]
    store, refreshed, section = memory.store, memory.refreshed, Section("index")
    folder, quoted = store.folder, shlex.quote(str(store.folder))
    section.summary = (
        f"{counted(size['sessions'], 'session')}, {counted(size['records'], 'record')} in {folder}"
    )
    stale = _stale_stores(memory)
    if refreshed and refreshed.behind:
        section.note(f"it lags behind the transcripts: {refreshed.behind}", "run `deja index`")
    if store.under_older_rules:
        section.note("part of it was redacted under older rules", "run `deja index`")
    if damaged := set_aside(folder):
        section.problem(
            f"{counted(len(damaged), 'damaged segment')} set aside in {set_aside_folder(folder)}",
            "run `deja index` to read the transcripts again; keep that folder, and any backup",
        )
    if folder.is_dir():
        if os.name == "posix" and folder.stat().st_mode & 0o077:
            section.problem("other users may enter the store's folder", f"run `chmod 700 {quoted}`")
        if not os.access(folder, os.W_OK):
            section.problem("the store cannot be written to", f"make {quoted} writable")
        if (free := shutil.disk_usage(folder).free) < _LOW_BYTES:
            section.problem(
                f"only {free >> 20} MB are free on its disk",
                "free space elsewhere, or move the folder and name it in DEJA_INDEX_DIR; it is no cache",
            )
    state = "damaged" if damaged else "stale" if stale else "ok" if store.manifest.segments else "missing"
    section.facts["index"] = {"state": state, "path": str(folder), "stale_stores": stale, **size}
    return section


def _stale_stores(memory: Memory) -> int:
    if not (memory.refreshed and memory.refreshed.behind):
        return 0
    stamps = {
        (harness, source): reading.stamp
        for harness, readings in memory.store.readings.items()
        for source, reading in readings.items()
    }
    return sum(
        any(stamps.get((found.plugin.name, key)) != source.stamp for key, source in found.sources.items())
        for found in memory.refreshed.surveys
    )


def check_deeply(memory: Memory) -> Section:
    """Read every byte of the store, and a sample of the transcripts again."""
    store, section = memory.store, Section("deep")
    store.sync()
    for path in (store.folder / segment.name for segment in list(store.manifest.segments)):
        # A writer may merge a segment away meanwhile.
        if (why := fault(path)) and (why != "missing" or _still_named(memory, path.name)):
            section.problem(
                f"{path} is {why}", "run `deja index --rebuild`, which keeps all that can still be read"
            )
    sample = [] if section.findings else list(_sample(memory))
    for job in sample:
        before = stamp(job.source.path)
        if (missing := _missing_turns(memory, job)) and stamp(job.source.path) == before:
            section.problem(
                f"the store lacks {counted(missing, 'turn')} of {job.source.path}",
                "run `deja index --rebuild`, which keeps sessions whose transcripts are gone",
            )
    segments = len(store.manifest.segments)
    section.summary = f"read {counted(segments, 'segment')}, and {counted(len(sample), 'source')} again"
    section.facts["deep"] = {"segments": segments, "sampled_files": len(sample), "ok": not section.findings}
    return section


def _still_named(memory: Memory, name: str) -> bool:
    return any(segment.name == name for segment in load_manifest(memory.store.folder).segments)


def _sample(memory: Memory) -> Iterator[Job]:
    """Of each harness, sources from all over its list that the store holds in their present state."""
    memory.view()
    for found in memory.refreshed.surveys if memory.refreshed else ():
        readings = memory.store.readings.get(found.plugin.name, {})
        jobs = [
            Job(found.plugin.name, key, source, state.reader)
            for key, source in sorted(found.sources.items())
            if (state := readings.get(key)) and state.stamp == source.stamp
        ]
        yield from (job for job in jobs[:: -(-len(jobs) // _SAMPLE) or 1] if job.weight < _SAMPLE_BYTES)


def _missing_turns(memory: Memory, job: Job) -> int:
    store, left_out = memory.store, split_reader(job.reader)[1]
    said: dict[str, dict[int, str]] = {}
    for item in read(job, memory.plugins):
        if isinstance(item, Ended) or (span := item[1]).start is None or span.session.id in left_out:
            continue
        if span.session.relation == Relation.SUBAGENT:  # Only part of its run may be wanted.
            continue
        (span,) = clean([span], store.redactor)
        turns = {
            place: text for place, text in said.get(span.session.id, {}).items() if place < (span.start or 0)
        }
        rows = span.records.select(["position", "role", "text"]).to_pylist()
        said[span.session.id] = turns | {r["position"]: r["text"] for r in rows if r["role"] in SPEECH_ROLES}
    missing = 0
    for name, turns in said.items():
        session = {"harness": job.harness, "source": job.key, "id": name}
        stored = {
            row["text"] for row in store.database.rows("store/session_records", **session, start=EVERYTHING)
        }
        if not memory.admission.forgetting(f"{job.harness}:{name}"):
            missing += sum(text not in stored for text in turns.values())
    return missing
