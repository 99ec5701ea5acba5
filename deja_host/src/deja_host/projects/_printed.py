"""What git printed in a session, for folders about which the disk can no longer tell."""

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ._clues import Kind
from ._paths import fold, tidy
from ._remotes import remote_name

if TYPE_CHECKING:
    import pyarrow as pa

_MOVES = ("cd", "pushd", "Set-Location")
_WANTED = re.compile(
    rf"(?:git +(?:push|pull|fetch|remote|config|worktree|status|rev-parse)|{'|'.join(_MOVES)})\b"
)
_MAX_CHARS = 20_000
# Commit messages mention all sorts of commands.
_HEREDOC = re.compile(r"<<-?\s*['\"]?(\w+)['\"]?\n.*?(?:\n\s*\1\b|\Z)", re.DOTALL)
_WORD = re.compile(r"""\d?[<>]+&?[ \t]*[^\s;&|()]*|([;&|()\n])|((?:"[^"]*"|'[^']*'|[^\s;&|()<>"'])+)""")
# These neither run git nor show a file, so a line that looks like git's own is git's own.
_BYSTANDERS = frozenset(("echo", "head", "tail", "grep", "true", "pwd", "ls", "sleep", "wc", "sort"))
_ELSEWHERE = frozenset(("clone", "submodule", "subtree", "ls-remote", "init"))
_TRANSFER = re.compile(r"^(?:To|From) (\S+)\r?\n +[-+*!=t]? *(?:\[|branch |tag |[0-9a-f]+\.\.)", re.MULTILINE)
_LISTED = re.compile(r"^origin\s+(\S+) \(fetch\)", re.MULTILINE)
_WORKTREE = re.compile(r"^((?:/|[A-Za-z]:).*?)(?<! ) +(?:[0-9a-f]{7,} [\[(]|\(bare\))", re.MULTILINE)
_ADMIN_FOLDER = re.compile(r"(?<!\S)((?:/|[A-Za-z]:)\S*)/\.git/worktrees/([^\s/]+)")


def printed_clues(cwd: str, records: pa.RecordBatch) -> Iterator[str]:
    """The remotes and worktrees that plain git commands showed, and whether the shell left the folder."""
    folder = fold(cwd)
    for command, output in _runs(records):
        steps = _steps(command)
        if any(step[0] in _MOVES and fold(step[-1]) not in (folder, ".") for step in steps):
            yield Kind.LEFT.clue()
        elif output and all(_stays(step) for step in steps):
            git = [step[1:] for step in steps if step[0] == "git"]
            yield from (Kind.PRINTED.clue(name) for name in map(remote_name, _origins(git, output)) if name)
            yield from _worktrees(git, output, cwd)


def _runs(records: pa.RecordBatch) -> Iterator[tuple[str, str]]:
    """Each command that may tell something, with its output."""
    roles = records.column("role").to_pylist()
    if "command" not in roles:
        return
    texts, calls = records.column("text"), records.column("call_id")
    outputs: dict[str | None, int] | None = None
    for row, role in enumerate(roles):
        if role != "command" or not _WANTED.search(command := texts[row].as_py()):
            continue
        output = ""
        if "git" in command:
            if outputs is None:
                outputs = {call: n for n, call in enumerate(calls.to_pylist()) if roles[n] == "tool-output"}
            call = calls[row].as_py()
            answer = outputs.get(call) if call else row + 1
            if answer is not None and roles[answer : answer + 1] == ["tool-output"]:
                output = texts[answer].as_py()
        if len(command) <= _MAX_CHARS:
            yield command, output[:_MAX_CHARS]


def _steps(command: str) -> list[list[str]]:
    """The words of each simple command in a command line, without quotes and redirections."""
    steps: list[list[str]] = [[]]
    for separator, word in _WORD.findall(_HEREDOC.sub("", command)):
        if separator:
            steps.append([])
        elif word:
            steps[-1].append(word.strip("\"'"))
    return [step for step in steps if step and not step[0].startswith("#")]


def _stays(step: list[str]) -> bool:
    """Whether a step is sure not to print the remote of another repository."""
    if step[0] != "git":
        return step[0] in _BYSTANDERS or step[0] in _MOVES
    if len(step) < 2 or step[1].startswith("-") or step[1] in _ELSEWHERE:
        return False
    if step[1] not in ("push", "pull", "fetch"):
        return True
    named = [word for word in step[2:] if not word.startswith("-")]
    widened = any(word.startswith(("--all", "--multiple", "--recurse", "--repo")) for word in step)
    return named[:1] in ([], ["origin"]) and not widened


def _origins(git: list[list[str]], output: str) -> list[str]:
    if git in ([["remote", "get-url", "origin"]], [["config", "--get", "remote.origin.url"]]):
        return [line for line in output.splitlines() if " " not in line]
    verbs = {step[0] for step in git}
    urls = _LISTED.findall(output) if "remote" in verbs else []
    # A fetch goes on to the submodules, and prints their remotes too.
    return urls or (
        _TRANSFER.findall(output.partition("Fetching submodule")[0])
        if verbs & {"push", "pull", "fetch"}
        else []
    )


def _worktrees(git: list[list[str]], output: str, cwd: str) -> Iterator[str]:
    folder = fold(cwd)
    if ["worktree", "list"] in git:
        paths = _WORKTREE.findall(output)
        if any(f"{folder}/".startswith(fold(path) + "/") for path in paths):
            yield from (Kind.WORKTREE.clue(f"{paths[0]}\n{path}") for path in paths)
    elif git and "/.git/worktrees/" in output:
        for main, name in _ADMIN_FOLDER.findall(output):
            if name == posixpath.basename(tidy(cwd)):
                yield Kind.WORKTREE.clue(f"{main}\n{cwd}")
