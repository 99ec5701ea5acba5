"""Which files are a project's documents."""

import os
import posixpath
import re
import time
from collections.abc import Iterator
from pathlib import Path

from attrs import define, field

from deja_host.discover.sources import storable
from deja_host.redact import Redactor
from deja_host.status import Code, Status

from .ignore import Ignored
from .markdown import SUFFIXES, Document, parse_document

MAX_FILES, MAX_FILE_BYTES, MAX_TOTAL_BYTES = 1000, 1_000_000, 30_000_000
MAX_DEPTH, MAX_ENTRIES, MAX_LINKS, MAX_SECONDS = 8, 10_000, 200, 5
MAX_CHAIN = 8

#: Marks a project's root. What lies in these folders of it is read even if git ignores it.
KNOWLEDGE = ".trellis"
_KNOWLEDGE_FOLDERS = tuple(f"{KNOWLEDGE}/{name}/" for name in ("spec", "research", "workspace"))
_ROOT_FILE = re.compile(r"(?:readme.*|agents|claude)\.md", re.IGNORECASE)
_DOCUMENT_FOLDERS = ("docs", "doc")
_BUILT = frozenset({"node_modules", "dist", "build", "coverage", "out", "__pycache__", "venv"})
_SECRET = re.compile(
    r"(?:\.(?:env|pem|key|crt|p12|pfx|keystore)|(?:^|[._-])(?:secret|credential)s?)(?:\.mdx?)?$",
    re.IGNORECASE,
)


@define
class Library:
    """By their paths from the root."""

    documents: dict[str, Document] = field(factory=dict)
    #: The document that a superseded one names, where that can be read.
    successors: dict[Document, Document] = field(factory=dict)

    def replacement(self, document: Document, status: Status) -> Document | None:
        """The current document at the end of a superseded one's chain."""
        last, problem = document, "go round in a circle, or on too long"
        for _ in range(MAX_CHAIN + 1):
            if not last.successor:
                return None if last is document else last
            if last not in self.successors:
                problem = f"lead to {last.successor}, which is no document of this project"
                break
            last = self.successors[last]
        status.add(Code.DOC_REPLACEMENT, f"the replacements of {document.path} {problem}")
        return None


class _Parsed:
    """Documents that this process has read before. It is emptied when it has grown too large."""

    def __init__(self) -> None:
        self._held: dict[tuple[Path, str], tuple[object, Document]] = {}
        self._bytes = 0

    def get(self, root: Path, path: str, facts: os.stat_result, redactor: Redactor) -> Document:
        stamp = facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, facts.st_ino, redactor
        if (held := self._held.get((root, path))) and held[0] == stamp:
            return held[1]
        source = (root / path).read_text("utf-8-sig", "replace")
        if 8 * source.count("\0") > len(source):
            raise ValueError("it is not UTF-8 text")
        if self._bytes > 1.5 * MAX_TOTAL_BYTES:
            self._held, self._bytes = {}, 0
        document = parse_document(storable(path), source, redactor.text)
        self._held[root, path] = stamp, document
        self._bytes += facts.st_size + 1000
        return document


_PARSED = _Parsed()


class _LimitReached(Exception):
    pass


def discover(root: Path, top: Path, personal_ignore: Path, redactor: Redactor, status: Status) -> Library:
    """`root` has no symbolic links in it. `top` is the repository that holds it, or else `root` again."""
    search = _Search(root, top, personal_ignore, redactor, status)
    try:
        search.run()
    except _LimitReached as limit:
        status.add(Code.DOC_LIMIT, f"the search for documents stopped at its limit of {limit}")
    return search.library


class _Search:
    def __init__(self, root: Path, top: Path, personal: Path, redactor: Redactor, status: Status) -> None:
        self.root, self.redactor, self.status, self.library = root, redactor, status, Library()
        self._ignored = Ignored(top, [personal, top / ".git" / "info" / "exclude"])
        self._below_top = "".join(f"{part}/" for part in root.relative_to(top).parts)
        self._deadline = time.monotonic() + MAX_SECONDS
        self._entries = self._bytes = 0
        self._walked: set[str] = set()

    def run(self) -> None:
        names = [entry.name for entry in self._list("")]
        for name in filter(_ROOT_FILE.fullmatch, names):
            self._add(self._real(name))
        for folder in (*_KNOWLEDGE_FOLDERS, *(name for name in names if name.lower() in _DOCUMENT_FOLDERS)):
            self._walk(self._real(folder), 0)
        links = (
            posixpath.normpath(posixpath.join(posixpath.dirname(path), link))
            for path, document in self.library.documents.items()
            for link in document.links
        )
        new = [link for link in dict.fromkeys(links) if link not in self.library.documents]
        for link in new[:MAX_LINKS]:
            self._add(self._real(link))
        if len(new) > MAX_LINKS:
            self.status.add(Code.DOC_LIMIT, f"only the first {MAX_LINKS} linked documents were read")
        self._find_successors()

    def _find_successors(self) -> None:
        waiting = list(self.library.documents.items())
        for path, document in waiting:
            if document.successor and document not in self.library.successors:
                for base in ("", posixpath.dirname(path)):
                    target = self._real(posixpath.join(base, document.successor))
                    if target and (successor := self._add(target)):
                        self.library.successors[document] = successor
                        waiting.append((target, successor))
                        break

    def _real(self, path: str) -> str | None:
        """Where a path leads, if that is inside the project. All rules apply to that place."""
        if not os.path.exists(f"{self.root}/{path}"):
            return None
        real = Path(os.path.realpath(self.root / path))
        return real.relative_to(self.root).as_posix() if self.root in real.parents else None

    def _list(self, folder: str) -> Iterator[os.DirEntry[str]]:
        entries = []
        try:
            with os.scandir(self.root / folder) as listing:
                for entry in listing:
                    entries.append(entry)
                    self._entries += 1
                    if self._entries > MAX_ENTRIES:
                        self.status.add(Code.DOC_LIMIT, f"only {MAX_ENTRIES:,} folder entries were looked at")
                        break
        except FileNotFoundError, NotADirectoryError:
            pass
        except OSError as error:
            self.status.add(Code.DOC_UNREADABLE, f"cannot list {storable(folder) or '.'}: {error.strerror}")
        yield from sorted(entries, key=lambda entry: entry.name)

    def _walk(self, folder: str | None, depth: int) -> None:
        if folder is None or folder in self._walked or not self._allowed(f"{folder}/"):
            return
        self._walked.add(folder)
        if depth > MAX_DEPTH:
            self.status.add(Code.DOC_LIMIT, f"{storable(folder)} lies more than {MAX_DEPTH} folders deep")
            return
        for entry in self._list(folder):
            path = f"{folder}/{entry.name}"
            if entry.is_symlink():
                if os.path.isdir(entry):
                    self._walk(self._real(path), depth + 1)
                else:
                    self._add(self._real(path))
            elif entry.is_dir():
                self._walk(path, depth + 1)
            else:
                self._add(path)

    def _allowed(self, path: str) -> bool:
        """A folder's path ends in "/"."""
        knowledge = path.startswith(_KNOWLEDGE_FOLDERS)
        parts = path.split("/")[knowledge:]
        if _BUILT.intersection(parts) or any(part.startswith(".") or _SECRET.search(part) for part in parts):
            return False
        try:
            return knowledge or not self._ignored(self._below_top + path)
        except OSError as error:
            reason = f"cannot read {storable(error.filename)}, so the documents below it were left out"
            self.status.add(Code.DOC_IGNORE_UNAVAILABLE, reason)
            return False

    def _add(self, path: str | None) -> Document | None:
        documents = self.library.documents
        if path is None or not path.lower().endswith(SUFFIXES):
            return None
        if path in documents or not self._allowed(path) or not os.path.isfile(file := f"{self.root}/{path}"):
            return documents.get(path)
        for reached, limit in (
            (len(documents) >= MAX_FILES, f"{MAX_FILES:,} files"),
            (self._bytes > MAX_TOTAL_BYTES, f"{MAX_TOTAL_BYTES:,} bytes"),
            (time.monotonic() > self._deadline, f"{MAX_SECONDS} seconds"),
        ):
            if reached:
                raise _LimitReached(limit)
        try:
            if (facts := os.stat(file)).st_size > MAX_FILE_BYTES:
                self.status.add(Code.DOC_TOO_LARGE, f"{storable(path)} is over {MAX_FILE_BYTES:,} bytes")
            else:
                documents[path] = _PARSED.get(self.root, path, facts, self.redactor)
                self._bytes += facts.st_size
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            self.status.add(Code.DOC_UNREADABLE, f"cannot read {storable(path)}: {reason}")
        return documents.get(path)
