"""The small file that names the live segments. It is replaced in one step, under the writer's lock."""

import re
import secrets
from collections.abc import Iterable
from pathlib import Path

import orjson
from attrs import define, field, frozen
from cattrs import BaseValidationError, Converter

from deja_host.errors import DejaError
from deja_host.files import replace_file
from deja_host.places import FORMAT, MANIFEST
from deja_host.settings import Extent

_SEGMENT = re.compile(r"(\d{8})-(\d{8})-[0-9a-f]{8}\.v(\d+)\.duckdb")
_CONVERTER = Converter()


@frozen(order=True)
class Segment:
    #: "<place>-<number>-<random>.v<format>.duckdb". Segments apply in the order of their names, so a folder
    #: that has lost its manifest can still be read. No name is used twice.
    name: str
    #: The versions of the redaction rules and of the derived tables that it was written with.
    rules: str = ""
    derivation: int = 0
    text_bytes: int = 0

    @property
    def place(self) -> int:
        return int(self.name[:8])

    @property
    def number(self) -> int:
        return int(self.name[9:17])


@define
class Manifest:
    format: int = FORMAT
    segments: list[Segment] = field(factory=list)
    last_number: int = 0
    #: The widest extent that any caller has asked for; None before the first.
    extent: Extent | None = None
    profiles: dict[str, list[dict[str, str]]] = field(factory=dict)
    #: Changing it has every source read again.
    epoch: str = ""
    #: The digest of the tombstones whose sessions are known to have left the disk.
    forgotten: str = ""

    def name_segment(self, place: int | None = None) -> Segment:
        """A new segment that comes last, or that takes the place of one that it replaces."""
        self.last_number += 1
        name = f"{place or self.last_number:08}-{self.last_number:08}-{secrets.token_hex(4)}.v{FORMAT}.duckdb"
        return Segment(name)

    def adopt(self, paths: Iterable[Path]) -> None:
        """Add segments that no manifest describes. They count as outdated, and so are rewritten."""
        found = [Segment(path.name, text_bytes=path.stat().st_size) for path in paths]
        # Of two in one place, the later was made from the earlier.
        self.segments = list({segment.place: segment for segment in sorted(self.segments + found)}.values())
        self.last_number = max([self.last_number, *(segment.number for segment in self.segments)])

    def save(self, folder: Path) -> None:
        self.segments.sort()
        replace_file(
            folder / MANIFEST, orjson.dumps(_CONVERTER.unstructure(self), option=orjson.OPT_INDENT_2)
        )


def segment_files(folder: Path) -> list[Path]:
    found = {path: name for path in folder.glob("*.duckdb") if (name := _SEGMENT.fullmatch(path.name))}
    _refuse_newer(max((int(name[3]) for name in found.values()), default=FORMAT), folder)
    return sorted(found)


def load_manifest(folder: Path) -> Manifest:
    """The store's manifest. Where it is lost or damaged, one that names every segment in the folder."""
    try:
        content = orjson.loads((folder / MANIFEST).read_bytes())
        _refuse_newer(content["format"], folder)
        manifest = _CONVERTER.structure(content, Manifest)
        if not all(_SEGMENT.fullmatch(segment["name"]) for segment in content["segments"]):
            raise ValueError
        return manifest
    except FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError, BaseValidationError:
        manifest = Manifest()
    manifest.adopt(segment_files(folder))
    return manifest


def _refuse_newer(version: int, folder: Path) -> None:
    if version > FORMAT:
        raise DejaError(
            f"the store in {folder} has format {version}, and this deja reads up to {FORMAT}; upgrade deja"
        )
