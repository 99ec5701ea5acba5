"""Time deja, and optionally another program with the same commands, as whole processes on one history.

Each program gets a scratch home of its own. A row is the median of several calls, which alternate between
the programs, and says how often the planted session was in the answer.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from history import Planted, line, write_history


@dataclass(frozen=True)
class Call:
    arguments: Sequence[str]
    #: What a right answer holds.
    expected: str = ""
    stdin: str = ""
    variables: dict[str, str] = field(default_factory=dict)


def search(session: Planted, *query: str) -> Call:
    return Call(["search", "--json", "--limit", "10", *query], session.id)


def hook(name: str, session: Planted, expected: str = "", **event: object) -> Call:
    return Call([name], expected, json.dumps({"session_id": str(uuid.uuid4()), "cwd": session.cwd, **event}))


def mcp(mode: str, subject: str, expected: str) -> Call:
    """What the MCP server relays for one call."""
    return Call(["mcp-call"], expected, json.dumps(["deja", {"mode": mode, "q": subject}]))


def question(s: Planted) -> str:
    return f"what was wrong with the {s.first} {s.second} in {s.coined} when the file was read"


ERROR = "ModuleNotFoundError: No module named 'csv_native'"
ROWS: dict[str, Callable[[Planted], Call]] = {
    "search: rare words": lambda s: search(s, f"{s.coined} {s.first}"),
    "search: phrase": lambda s: search(s, f'"{s.first} {s.second} {s.coined}"'),
    "search: typo": lambda s: search(s, s.coined[:3] + s.coined[4:]),
    "search: question": lambda s: search(s, question(s)),
    "search: common words": lambda s: Call(search(s, "file value").arguments, '"session"'),
    "search: regex": lambda s: search(s, "--re", f"{s.coined[:8]}[a-z]+, (which|that)"),
    "search: tool output": lambda s: Call(
        search(s, "--role", "tool-output", "csv_native").arguments, "csv_native"
    ),
    "search: no resident": lambda s: Call(search(s, s.coined).arguments, s.id, "", {"DEJA_RESIDENT": "0"}),
    "hook: prompt": lambda s: hook("hook-prompt", s, s.id[:8], prompt=question(s)),
    "hook: small talk": lambda s: hook("hook-prompt", s, prompt="thanks, looks good"),
    "hook: session start": lambda s: hook("hook-context", s, "pytest", source="startup"),
    "hook: before an edit": lambda s: hook(
        "hook-tool", s, tool_name="Edit", tool_input={"file_path": f"{s.cwd}/src/csv.py"}
    ),
    "hook: after a failure": lambda s: hook(
        "hook-tool-after", s, tool_name="Bash", tool_input={"command": "pytest"}, error=ERROR
    ),
    "mcp: recall": lambda s: mcp("recall", s.coined, s.coined),
    "mcp: context": lambda s: mcp("context", s.coined, s.coined),
    "mcp: read": lambda s: mcp("read", s.id, s.id[:8]),
    "mcp: how": lambda s: mcp("how", "pytest", "pytest"),
    "last": lambda s: Call(["last"], "claude"),
    "show": lambda s: Call(["show", s.id], s.coined),
    "ctx": lambda s: Call(["ctx", s.coined], s.coined),
    "handoff": lambda s: Call(["handoff", s.id], s.coined),
    "fix": lambda s: Call(["fix", ERROR]),
    "how": lambda s: Call(["how", "pytest"], "pytest"),
    "friction": lambda s: Call(["friction"], "ModuleNotFoundError"),
    "blame": lambda s: Call(["blame", f"{s.cwd}/src/csv.py"], "claude"),
    "files": lambda s: Call(["files", s.coined]),
    "restore": lambda s: Call(["restore", f"{s.cwd}/src/csv.py"], " lines, "),
    "mem recall": lambda s: Call(["mem", "recall", s.coined, "--cwd", s.cwd], s.coined),
    "stats": lambda s: Call(["stats"], "claude"),
    "sources": lambda s: Call(["sources"], "claude"),
}


class Program:
    def __init__(self, path: str, history: Path, home: Path) -> None:
        self.path, self.home = os.path.abspath(path), home
        shutil.copytree(history, home, copy_function=os.link)

    def time(self, call: Call) -> tuple[float, bool]:
        variables = {
            "HOME": str(self.home),
            "PATH": os.environ["PATH"],
            "DEJA_OFFLINE": "1",
            "DEJA_EMBED": "off",
        }
        start = time.perf_counter()
        done = subprocess.run(
            [self.path, *call.arguments],
            input=call.stdin,
            env=variables | call.variables,
            cwd=self.home,
            capture_output=True,
            text=True,
            check=False,
        )
        return time.perf_counter() - start, done.returncode == 0 and call.expected in done.stdout

    def stored_megabytes(self) -> float:
        files = (path for top in (".cache", ".local") for path in (self.home / top).rglob("*"))
        return sum(path.stat().st_size for path in files if path.is_file()) / 1e6


def report(name: str, runs: Sequence[Sequence[tuple[float, bool]]]) -> None:
    columns = list(zip(*runs, strict=True))
    medians = [statistics.median(seconds for seconds, _ in column) for column in columns]
    cells = [
        f"{m * 1000:8.0f} ms {sum(ok for _, ok in c)}/{len(c)}" for m, c in zip(medians, columns, strict=True)
    ]
    print(f"{name:26}", *cells, f"{medians[0] / medians[1]:6.2f}" if len(medians) > 1 else "", flush=True)


def fresh_turn(session: Planted) -> Call:
    """The homes share their transcripts, so each program sees this turn."""
    word = f"fresh{uuid.uuid4().hex[:8]}"
    with session.path.open("a", encoding="utf-8") as transcript:
        transcript.write(line(session.id, session.cwd, datetime.now(UTC), "user", f"what about {word}"))
    time.sleep(1)
    return search(session, word)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--exchanges", type=int, default=8, help="the mean number of prompts in a session")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--only", default="", help="the rows with this in their name")
    parser.add_argument("--deja", default=str(Path(sys.executable).with_name("deja")))
    parser.add_argument("--peer", help="the path of another deja, such as deja-vu's binary")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="deja-benchmark-") as scratch:
        history = Path(scratch, "history")
        planted = write_history(history, options.megabytes, options.exchanges, options.seed)
        print(f"{len(planted):,} sessions, {options.megabytes:,} MB")
        paths = filter(None, (options.deja, options.peer))
        programs = [Program(path, history, Path(scratch, str(n))) for n, path in enumerate(paths)]
        try:
            report("first build", [[program.time(Call(["index"])) for program in programs]])
            print(f"{'stored':26}", *(f"{program.stored_megabytes():8.0f} MB    " for program in programs))
            for name, row in (ROWS | {"a turn of a second ago": fresh_turn}).items():
                if options.only in name:
                    calls = map(row, planted[: options.runs])
                    report(name, [[program.time(call) for program in programs] for call in calls])
        finally:
            programs[0].time(Call(["stop"]))


if __name__ == "__main__":
    main()
