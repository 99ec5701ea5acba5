"""What the resident process costs while an agent works, and afterwards. It runs in real time, on Linux.

An agent adds an exchange to one transcript every few seconds, after its prompt hook, and now and then
searches for what it has just said.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from history import Corpus, line, write_history
from run import ROWS, Call, Program, search

_IDLE_SECONDS = 60


class Resident:
    def __init__(self, home: Path) -> None:
        commands = (path for path in Path("/proc").glob("[0-9]*/cmdline") if path.exists())
        self.folder = next(
            path.parent for path in commands if f"resident.server\0{home}/".encode() in path.read_bytes()
        )

    def figure(self, file: str, name: str) -> int:
        rows = (row.split() for row in (self.folder / file).read_text().splitlines())
        return next(int(row[1]) for row in rows if row[0] == f"{name}:")

    def cpu_seconds(self) -> float:
        """With those of its children that have ended, as are the bytes written."""
        return sum(map(int, (self.folder / "stat").read_text().split()[13:17])) / os.sysconf("SC_CLK_TCK")


def median_ms(runs: list[tuple[float, bool]]) -> str:
    seconds, right = zip(*runs, strict=True)
    middle, worst = statistics.median(seconds) * 1000, max(seconds) * 1000
    return f"{middle:.0f} ms (at worst {worst:.0f}), {sum(right)}/{len(runs)} right"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--pause", type=float, default=20, help="the seconds between exchanges")
    parser.add_argument("--search-every", type=int, default=6, help="so many exchanges")
    parser.add_argument("--deja", default=str(Path(sys.executable).with_name("deja")))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="deja-benchmark-") as scratch:
        planted = write_history(history := Path(scratch, "history"), options.megabytes, 8, 1)
        deja, live, corpus = Program(options.deja, history, Path(scratch, "home")), planted[-1], Corpus(2)

        def searches() -> str:
            return median_ms([deja.time(ROWS["search: rare words"](session)) for session in planted[:15]])

        try:
            deja.time(Call(["index"]))
            searches()
            print("search before:", searches(), flush=True)
            resident = Resident(deja.home)
            written, cpu = resident.figure("io", "write_bytes"), resident.cpu_seconds()
            added, hooks, fresh = 0, [], []
            for number in range(1, round(options.minutes * 60 / options.pause) + 1):
                hooks.append(deja.time(ROWS["hook: prompt"](planted[number % len(planted)])))
                word = corpus.coin()
                turns = [*corpus.exchange(live.cwd), ("assistant", f"It was {word}.")]
                for turn in turns:
                    with live.path.open("a", encoding="utf-8") as transcript:
                        added += transcript.write(line(live.id, live.cwd, datetime.now(UTC), *turn))
                    time.sleep(options.pause / len(turns))
                if number % options.search_every == 0:
                    fresh.append(deja.time(search(live, word)))
            written, cpu = resident.figure("io", "write_bytes") - written, resident.cpu_seconds() - cpu
            print(f"added {added / 1e6:.1f} MB; wrote {written / 1e6:.1f} MB in {cpu:.0f} CPU seconds")
            print("prompt hook:", median_ms(hooks))
            print("search for the last turn:", median_ms(fresh))
            print("search after:", searches())
            time.sleep(_IDLE_SECONDS)
            cpu = resident.cpu_seconds()
            time.sleep(_IDLE_SECONDS)
            share = (resident.cpu_seconds() - cpu) / _IDLE_SECONDS
            print(f"idle: {resident.figure('status', 'VmRSS') / 1000:.0f} MB, {share:.1%} of a core")
        finally:
            deja.time(Call(["stop"]))


if __name__ == "__main__":
    main()
