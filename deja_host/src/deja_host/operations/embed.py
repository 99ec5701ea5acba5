"""Building the vector sidecar, and keeping it up to date."""

import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from attrs import frozen

from deja_host.errors import DejaError
from deja_host.indexing.writer import Progress, no_progress
from deja_host.semantic import local
from deja_host.semantic.places import has_local_model, model_folder, switched_off
from deja_host.semantic.sources import embed_in, embedder
from deja_host.semantic.vectors import Source, measure, pieces
from deja_host.settings import Settings
from deja_host.store.database import Database, Row

from .memory import Memory

if TYPE_CHECKING:
    from deja_host.semantic.sidecar import Sidecar

#: How many pieces `keep_current` embeds at most. They take the local model about a minute of one core.
BUDGET = 4000

_ANNOUNCEMENT = r"(?i):\s*$|\b(let me|let's|I'll)\b"
_TURNS_AT_ONCE, _TURNS_FETCHED = 16, 256
_PATIENCE = 120
# Vectors are saved after so many seconds or pieces, which is the most that a kill can lose.
_SAVE_SECONDS, _SAVE_PIECES = 15, 1000


@frozen
class Embedded:
    source: Source
    #: How many turns were embedded now, and how many still wait.
    added: int
    left: int
    #: How many records the policy or an exclude pattern kept back.
    stayed: int


def embed(
    memory: Memory,
    *,
    use_local: bool = False,
    rebuild: bool = False,
    say: Callable[[str], None] = lambda text: None,
    progress: Progress = no_progress,
) -> Embedded:
    """Embed every visible turn that has no vector yet. With `use_local`, fetch the model if it is missing."""
    from deja_host.semantic.sidecar import Sidecar

    settings = memory.settings
    if switched_off(settings):
        raise DejaError("DEJA_EMBED is off; unset it to embed")
    if use_local:
        from deja_host.semantic.download import fetch_missing

        fetch_missing(settings, say)
    sidecar = Sidecar(settings.store_folder)
    earlier = sidecar.space.source if sidecar.space else None
    source = _local_source(settings) if use_local else _choose(settings, earlier)
    with sidecar.lock("embed", wait=0):
        if not rebuild and sidecar.space and not _same(earlier := sidecar.space.source, source):
            raise DejaError(f"the vectors came from {earlier}; add --rebuild to replace them with {source}")
        return _fill(memory, sidecar, source, progress, rebuild=rebuild)


def keep_current(memory: Memory, progress: Progress = no_progress, budget: int = BUDGET) -> Embedded | None:
    """With a local model, embed the newest turns that lack a vector. It never uses the network."""
    settings = memory.settings
    if not has_local_model(settings) or switched_off(settings):
        return None
    from deja_host.semantic.sidecar import Busy, Sidecar

    sidecar = Sidecar(settings.store_folder)
    try:
        with sidecar.lock("embed", wait=0):
            source = sidecar.space.source if sidecar.space else _local_source(settings)
            return None if source.url else _fill(memory, sidecar, source, progress, budget=budget)
    except Busy:
        return None


def _choose(settings: Settings, earlier: Source | None) -> Source:
    from deja_host.semantic.endpoint import named_source, probe

    model = settings.text("DEJA_EMBED_MODEL")
    if named := named_source(settings):
        return (
            Source(named.url, earlier.model) if earlier and earlier.url == named.url and not model else named
        )
    if earlier and earlier.url:
        return Source(earlier.url, model or earlier.model, earlier.probed)
    if earlier or has_local_model(settings):
        return _local_source(settings)
    if probed := probe(settings):
        return probed
    raise DejaError(
        "found no Ollama or LM Studio; set DEJA_EMBED_URL, or fetch a small model with `deja embed --local`"
    )


def _local_source(settings: Settings) -> Source:
    return local.load(model_folder(settings) / local.EMBEDDER).source


def _same(first: Source, second: Source) -> bool:
    return (first.url, first.model) == (second.url, second.model)


def _fill(
    memory: Memory,
    sidecar: Sidecar,
    source: Source,
    progress: Progress,
    *,
    rebuild: bool = False,
    budget: float = float("inf"),
) -> Embedded:
    from deja_host.semantic.sidecar import Piece

    call = embedder(source, memory.settings, _PATIENCE)
    space = (not rebuild and sidecar.space) or measure(source, call)
    memory.activation = "embed"
    database = memory.view()
    # Only now that the new source has answered.
    if rebuild:
        sidecar.clear()
    with database.holding(embedded=sidecar.keys()):
        total = database.rows("operations/unembedded", announcement=_ANNOUNCEMENT)[0]["turns"]
    unsaved: list[Piece] = []
    done, saved_at = 0, time.monotonic()
    try:
        with progress(total) as advance:
            for turns in _batches(database, total):
                parts = [(turn["key"], *piece) for turn in turns for piece in pieces(turn["text"])]
                vectors = embed_in(space, call, [text for _, _, text in parts])
                unsaved += [Piece(key, start, v) for (key, start, _), v in zip(parts, vectors, strict=True)]
                done += len(turns)
                advance(len(turns))
                if (budget := budget - len(parts)) <= 0:
                    break
                if len(unsaved) >= _SAVE_PIECES or time.monotonic() > saved_at + _SAVE_SECONDS:
                    sidecar.add(space, unsaved)
                    unsaved, saved_at = [], time.monotonic()
    finally:
        if unsaved:
            sidecar.add(space, unsaved)
        # This comes last, since a session may have been forgotten in the meantime.
        sidecar.prune(memory.store)
    return Embedded(source, done, total - done, memory.withheld().records)


def _batches(database: Database, total: int) -> Iterator[list[Row]]:
    for first in range(1, total + 1, _TURNS_FETCHED):
        turns = database.rows("operations/unembedded_texts", first=first, last=first + _TURNS_FETCHED - 1)
        yield from (turns[n : n + _TURNS_AT_ONCE] for n in range(0, len(turns), _TURNS_AT_ONCE))
