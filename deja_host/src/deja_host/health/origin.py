"""Where this deja was installed from. It is on no package index, so no index is ever asked for it by name."""

import re
import shutil
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit
from urllib.request import url2pathname

from attrs import frozen
from deja_hookspecs import as_object

import deja_host
from deja_host.errors import DejaError
from deja_host.settings import Settings

ALL_IN_ONE, HOST = "deja-all", "deja-host"
REINSTALL = "install deja again from its git URL, a checkout or a wheel"

_CHECK_SECONDS = 10


@frozen
class Origin:
    kind: Literal["git", "checkout", "archive"]
    url: str
    distribution: str
    installer: str
    editable: bool = False
    #: For a git URL: the branch, tag or commit that was asked for, and the commit that it gave.
    wanted: str = ""
    commit: str = ""
    subdirectory: str = ""

    @property
    def checkout(self) -> Path:
        folder = Path(url2pathname(urlsplit(self.url).path))
        return folder.parent if self.distribution == HOST else folder

    @property
    def name(self) -> str:
        return str(self.checkout) if self.kind == "checkout" else re.sub(r"//[^/]*@", "//", self.url)


@frozen
class Standing:
    state: Literal["ok", "update-available", "pinned", "unknown"]
    #: A commit, or a version.
    latest: str = ""


def find_origin() -> Origin:
    bundled = "_deja_all" in Path(deja_host.__file__).parts
    names = [ALL_IN_ONE] if bundled else [HOST, ALL_IN_ONE]
    for name, found in [(each, found) for each in names for found in metadata.distributions(name=each)]:
        record = as_object(found.read_text("direct_url.json") or "{}")
        git, editable = record.get("vcs_info", {}), record.get("dir_info", {}).get("editable", False)
        # The host alone would send the installer to an index for its siblings.
        if "url" not in record or (name == HOST and not editable):
            break
        return Origin(
            "git" if git else "checkout" if "dir_info" in record else "archive",
            record["url"],
            name,
            (found.read_text("INSTALLER") or "").strip(),
            editable,
            git.get("requested_revision", ""),
            git.get("commit_id", ""),
            record.get("subdirectory", ""),
        )
    raise DejaError(f"the installer left no record of where all of this deja came from; {REINSTALL}")


def standing(origin: Origin, settings: Settings) -> Standing:
    """Ask the origin whether it has moved on. Nothing is fetched."""
    if origin.kind == "archive":
        return Standing("unknown")
    if origin.kind == "git":
        if re.fullmatch(r"[0-9a-f]{7,}", origin.wanted) and origin.commit.startswith(origin.wanted):
            return Standing("pinned", origin.commit[:12])
        latest = _remote_commit(settings, None, origin.url, origin.wanted or "HEAD")
        return Standing("ok" if latest == origin.commit else "update-available", latest[:12])
    if (offered := _version_in(origin.checkout)) != deja_host.__version__:
        return Standing("update-available", offered)
    if not (followed := upstream(origin, settings)):
        return Standing("ok" if origin.editable else "unknown", offered)
    latest = _remote_commit(settings, origin.checkout, *followed)
    try:
        _git(settings, origin.checkout, "merge-base", "--is-ancestor", latest, "HEAD")
    except DejaError:
        return Standing("update-available", latest[:12])
    return Standing("ok", latest[:12])


def upstream(origin: Origin, settings: Settings) -> tuple[str, str] | None:
    """The remote and the branch there that a checkout follows."""
    if not (origin.checkout / ".git").exists():
        return None
    form = "--format=%(HEAD)%(upstream:remotename) %(upstream:remoteref)"
    for line in _git(settings, origin.checkout, "for-each-ref", form, "refs/heads").splitlines():
        if line.startswith("*") and len(words := line[1:].split()) == 2:
            return words[0], words[1]
    return None


def program(name: str, settings: Settings) -> str:
    folders = (settings.text("PATH") or None, str(Path(sys.executable).parent))
    if found := next(filter(None, (shutil.which(name, path=path) for path in folders)), None):
        return found
    raise DejaError(f"{name} is needed for this, and is not on PATH")


def _version_in(checkout: Path) -> str:
    try:
        content = tomllib.loads((checkout / "deja_host" / "pyproject.toml").read_text("utf-8-sig"))
        return str(content["project"]["version"])
    except OSError, ValueError, KeyError:
        raise DejaError(f"deja came from {checkout}, which no longer holds it; {REINSTALL}") from None


def _remote_commit(settings: Settings, folder: Path | None, remote: str, ref: str) -> str:
    listed = _git(settings, folder, "ls-remote", "--", remote, ref, f"{ref}^{{}}")
    commits = {name: commit for commit, name in map(str.split, listed.splitlines())}
    for name in (f"{ref}^{{}}", ref, f"refs/heads/{ref}", f"refs/tags/{ref}^{{}}", f"refs/tags/{ref}"):
        if name in commits:
            return commits[name]
    raise DejaError(f"the origin no longer has {ref}; {REINSTALL}")


def _git(settings: Settings, folder: Path | None, *arguments: str) -> str:
    """It never prompts, and never takes its settings from a repository that the caller happens to be in."""
    try:
        done = subprocess.run(
            [program("git", settings), *arguments],
            cwd=folder or sys.prefix,
            env={**settings.variables, "GIT_TERMINAL_PROMPT": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_CHECK_SECONDS,
            start_new_session=True,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise DejaError(f"git had no answer in {_CHECK_SECONDS} seconds") from None
    if done.returncode:
        raise DejaError("git: " + done.stderr.strip().partition("\n")[0])
    return done.stdout
