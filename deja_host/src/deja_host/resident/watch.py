"""Learning from Linux which files have changed, where a stat of each would take longer than a search.

The kernel queues an event before the write that causes it returns, so what is read here is never behind.
A watcher with a thread of its own could not promise that.
"""

import os
import select
import sys
from pathlib import Path

# Elsewhere, as on a network or in a folder shared with a virtual machine, others write unseen.
_LOCAL = frozenset({"ext2", "ext3", "ext4", "xfs", "btrfs", "bcachefs", "f2fs", "zfs", "tmpfs", "overlay"})


class Watch:
    """Raises OSError where the system offers none."""

    def __init__(self) -> None:
        if sys.platform != "linux":
            raise OSError("no inotify")
        from inotify_simple import INotify, flags  # type: ignore[import-untyped]

        mounts = (line.split() for line in Path("/proc/self/mountinfo").read_bytes().splitlines())
        self._unreliable = {
            os.makedev(*map(int, fields[2].split(b":")))
            for fields in mounts
            if fields[fields.index(b"-") + 1].decode() not in _LOCAL
        }
        # Editors and build tools draw on the same allowance.
        self._most = int(Path("/proc/sys/fs/inotify/max_user_watches").read_text()) // 8
        self._events = INotify()
        self._writes = flags.MODIFY | flags.ATTRIB
        self._mask = self._writes | flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
        self._paths: dict[int, str] = {}

    def add(self, path: str, device: int, share: float = 1) -> bool:
        """Return whether writes to this file, or to the files in this folder, will be seen.

        It is watched only while less than `share` of the allowance is in use."""
        if device in self._unreliable or len(self._paths) >= self._most * share:
            return False
        try:
            self._paths[self._events.add_watch(path, self._mask)] = path
        except OSError:  # The user's allowance of watches may be used up.
            return False
        return True

    def stirred(self) -> bool:
        return bool(select.select([self._events], [], [], 0)[0])

    def written(self) -> set[str] | None:
        """The files written to since the last call. None if anything else has happened, or too much."""
        events = self._events.read(timeout=0)
        if any(event.mask & ~self._writes for event in events):
            return None
        return {os.path.join(self._paths[event.wd], event.name).rstrip(os.sep) for event in events}
