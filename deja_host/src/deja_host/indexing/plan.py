"""Deciding what to do: which sources have changed, how to share them out, and which segments to rewrite."""

import math
import os
import time
from collections.abc import Iterable, Mapping, Sequence

from attrs import evolve, field, frozen

from deja_host.discover.sources import Survey
from deja_host.gate.admission import Admission, split_reader
from deja_host.gate.refused import SessionKey, refused
from deja_host.parse.job import Job
from deja_host.settings import Extent
from deja_host.store.manifest import Manifest, Segment
from deja_host.store.snapshot import Store

#: Less work than this is done before a second process would have started.
PARALLEL_BYTES = 24 << 20
#: Each worker needs about 350 MB.
MOST_WORKERS = 4

# How many bytes of sources make one segment: an eighth of the work, within these bounds. Smaller segments
# lose less to a kill, and fewer are quicker to search.
_TASK_BYTES = 256 << 20, 1 << 30
_MERGED_TEXT_BYTES = 256 << 20
_RETRY_MS = 600_000


@frozen
class Read:
    segment: Segment
    jobs: Sequence[Job]
    extent: Extent
    admission: Admission
    weight: int
    replaces: Sequence[Segment] = ()


@frozen
class Rewrite:
    segment: Segment
    #: Neighbours in the manifest.
    replaces: Sequence[Segment]
    #: The sessions to leave out, each with the rule that says so.
    without: Mapping[SessionKey, str] = field(factory=dict)

    @property
    def weight(self) -> int:
        # Stored text costs about as much as three times its size in transcripts.
        return 3 * sum(segment.text_bytes for segment in self.replaces)


Task = Read | Rewrite


def workers_for(weight: int) -> int:
    cores = os.process_cpu_count() or 1
    return max(1, min(cores, MOST_WORKERS, 1 + weight // PARALLEL_BYTES))


def retry_round() -> int:
    """A source that failed is tried once in each round."""
    return time.time_ns() // 1_000_000 // _RETRY_MS


def pending(
    store: Store, surveys: Iterable[Survey], extent: Extent, admission: Admission, *, retry: bool
) -> list[Job]:
    """The sources that differ from what is stored. A failed one is tried on `retry`, or in a while."""
    due = math.inf if retry else retry_round() * _RETRY_MS
    jobs, resumable = [], set()
    for found in surveys:
        if not found.listings:
            continue
        harness = found.plugin.name
        reader = (
            f"{found.plugin.version} {store.manifest.epoch} {extent.subagents:d} {','.join(extent.omitted)}"
        )
        states = store.readings.get(harness, {})
        for key, source in found.sources.items():
            if (state := states.get(key)) == (source.stamp, reader, None):
                continue
            read_with, earlier = split_reader(state.reader if state else "")
            left_out = {session: rule for session, rule in earlier.items() if admission.upholds(rule)}
            same_reader = read_with == reader and left_out == earlier
            same_stamp = state is not None and state.stamp == source.stamp
            failed_at = state.failed_at if state else None
            if not (same_reader and same_stamp) or (failed_at and failed_at < due):
                # The store may lag behind a source whose sessions were left out.
                unchanged = same_stamp and not failed_at and not earlier
                jobs.append(Job(harness, key, source, reader, unchanged=unchanged, left_out=left_out))
                if same_reader:
                    resumable.add((harness, key))
    known = [job for job in jobs if job.key in store.readings.get(job.harness, ())]
    if not known:
        return jobs
    rows = store.database.rows(
        "store/cursors", harnesses=[j.harness for j in known], sources=[j.key for j in known]
    )
    stored = {(row["harness"], row["source"]): row for row in rows}
    # New turns alone may not tell which project their session belongs to.
    unwanted = refused(store, evolve(admission, tombstones=frozenset()))
    barred = {item.key: rule for item, rule in unwanted.items()}
    for number, job in enumerate(jobs):
        if row := stored.get(name := (job.harness, job.key)):
            ends = {session["id"]: session["next_position"] for session in row["ends"] or ()}
            cursor = row["cursor"] if name in resumable else "null"
            left_out = {session: rule for session in ends if (rule := barred.get((*name, session)))}
            jobs[number] = evolve(job, ends=ends, cursor=cursor, left_out={**job.left_out, **left_out})
    return jobs


def reads(jobs: Sequence[Job], manifest: Manifest, extent: Extent, admission: Admission) -> list[Read]:
    """Tasks of about equal weight, as many as keep all workers busy to the end."""
    weighed = sorted(((job.weight, job) for job in jobs), key=lambda pair: -pair[0])
    total = sum(weight for weight, _ in weighed)
    workers, task_bytes = workers_for(total), min(max(total // 8, _TASK_BYTES[0]), _TASK_BYTES[1])
    count = min(len(jobs), workers * max(1, round(total / task_bytes / workers)))
    shares: list[list[Job]] = [[] for _ in range(count)]
    loads = [0] * count
    for weight, job in weighed:
        lightest = loads.index(min(loads))
        shares[lightest].append(job)
        loads[lightest] += weight
    # Sessions of one project share their words, so they compress better side by side.
    return [
        Read(manifest.name_segment(), sorted(share, key=lambda job: job.source.path), extent, admission, load)
        for share, load in zip(shares, loads, strict=True)
    ]


def rewrites(
    segments: Iterable[Segment], manifest: Manifest, without: Mapping[SessionKey, str] | None = None
) -> list[Rewrite]:
    return [Rewrite(manifest.name_segment(segment.place), [segment], without or {}) for segment in segments]


def merge(manifest: Manifest, at_least: int) -> list[Rewrite]:
    """Merge the newest segments, once `at_least` of them have piled up.

    An older segment joins only if it is not much larger than all the newer ones together, so each record
    is rewritten a logarithmic number of times.
    """
    run: list[Segment] = []
    size = 0
    for segment in reversed(manifest.segments):
        if segment.text_bytes > max(2 * size, 1 << 20) and run:
            break
        if (size := size + segment.text_bytes) > _MERGED_TEXT_BYTES:
            break
        run.insert(0, segment)
    return [Rewrite(manifest.name_segment(run[-1].place), run)] if len(run) >= at_least else []


def leftovers(segments: Sequence[Segment], store: Store, manifest: Manifest) -> list[Rewrite]:
    """Rewrite neighbouring segments, as many into one as their live text allows."""
    live = {row["place"]: row["text_bytes"] for row in store.database.rows("store/live_bytes")}
    runs: list[list[Segment]] = [[]]
    size = 0
    for segment in segments:
        if (size := size + live.get(segment.place, 0)) > _MERGED_TEXT_BYTES and runs[-1]:
            runs.append([])
            size = live.get(segment.place, 0)
        runs[-1].append(segment)
    return [Rewrite(manifest.name_segment(run[-1].place), run) for run in runs]
