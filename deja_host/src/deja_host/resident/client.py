"""The caller's side. Every hook pays for what this imports, hence `_socket`, which `socket` only wraps."""

import _socket
import marshal
import os
import sys

from deja_host import places

from . import protocol

#: A resident that has not answered after so many seconds is taken for dead.
PATIENCE = 15.0

_OFF = ("0", "false", "no", "off")
# All that the resident inherits. Callers send their own variables with each request.
_INHERITED = ("HOME", "PATH", "LANG", "LC_ALL", "TMPDIR", "PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH")
# A query makes thousands of small objects and frees them. glibc keeps only seven of each size at hand, and
# DuckDB gives freed pages back within a second, for the next query to fault them in again.
_ALLOCATION = {
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=2000:glibc.malloc.mxfast=0",
    "DUCKDB_JE_MALLOC_CONF": "dirty_decay_ms:30000",
}


class Reply:
    def __init__(self, status: int, output: list[tuple[int, bytes]]) -> None:
        #: What the command wrote, in order, to descriptors 1 and 2.
        self.status, self.output = status, output

    def text(self, descriptor: int) -> str:
        return b"".join(data for written, data in self.output if written == descriptor).decode(
            errors="replace"
        )

    def play(self) -> int:
        for descriptor, data in self.output:
            stream = (sys.stdout if descriptor == 1 else sys.stderr).buffer
            try:
                stream.write(data)
                stream.flush()
            except BrokenPipeError:
                if descriptor == 1:
                    raise
        return self.status


class Request:
    """A command line with all of its caller's circumstances."""

    def __init__(
        self, arguments: list[str], variables: dict[str, str] | None = None, stdin: bytes | None = None
    ) -> None:
        self.arguments, self.stdin = arguments, stdin
        self.variables = places.process_variables() if variables is None else variables
        self.store = places.store_folder(self.variables)
        self.width = (os.get_terminal_size(1).columns or 80) if os.isatty(1) else None

    @property
    def wanted(self) -> bool:
        switch = self.variables.get("DEJA_RESIDENT", "").strip().lower()
        return switch not in _OFF and hasattr(_socket, "AF_UNIX")

    def read_stdin(self, seconds: float | None = None) -> None:
        """With `seconds`, give up on a writer that leaves the pipe open."""
        import select

        data = bytearray()
        while len(data) < protocol.MAX_STDIN_BYTES:
            if os.name == "posix" and not select.select([0], [], [], seconds)[0]:
                break
            if not (piece := os.read(0, 1 << 16)):
                break
            data += piece
        self.stdin = bytes(data)

    def send(self, seconds: float = PATIENCE) -> Reply | None:
        """The resident's answer. None if there is no resident, or it leaves the command to the caller."""
        if not self.wanted:
            return None
        message = (
            protocol.installation(),
            self.arguments,
            self.variables,
            self.width,
            os.isatty(0),
            self.stdin,
        )
        try:
            reply = Reply(*exchange(self.store, message, seconds))  # type: ignore[misc]
        except OSError, EOFError, ValueError:
            return None
        if reply.status == protocol.NEEDS_STDIN:
            self.read_stdin()
            return self.send(seconds)
        return None if reply.status == protocol.DECLINED else reply

    def start_resident(self) -> bool:
        """Return whether one is now up, or about to be.

        The caller takes the lock and binds the socket, and the resident inherits both. So of several that
        race only one starts it, and from this moment on requests queue for it.
        """
        if not self.wanted:
            return False
        import contextlib
        import fcntl
        import json
        import socket
        import subprocess
        from pathlib import Path

        from deja_host.files import make_folder

        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            if json.loads(Path(self.store, places.MANIFEST).read_bytes())["format"] > places.FORMAT:
                return False
        try:
            make_folder(Path(self.store))
            with contextlib.ExitStack() as stack:
                lock = os.open(os.path.join(self.store, protocol.LOCK), os.O_RDWR | os.O_CREAT, 0o600)
                stack.callback(os.close, lock)
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                listener = stack.enter_context(socket.socket(socket.AF_UNIX))
                Path(self.store, protocol.SOCKET).unlink(missing_ok=True)
                protocol.at_socket(self.store, listener.bind)
                Path(self.store, protocol.SOCKET).chmod(0o600)
                listener.listen(128)
                process = subprocess.Popen(
                    [
                        sys.executable,
                        "-P",
                        "-m",
                        "deja_host.resident.server",
                        self.store,
                        str(listener.fileno()),
                    ],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    cwd="/",
                    env={name: os.environ[name] for name in _INHERITED if name in os.environ} | _ALLOCATION,
                    pass_fds=(lock, listener.fileno()),
                    start_new_session=True,
                )
                # It needs a caller's variables to know where history lies, and they must not show in `ps`.
                assert process.stdin
                with process.stdin:
                    process.stdin.write(marshal.dumps(self.variables))
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return True


def exchange(store: str, message: object, seconds: float) -> object:
    if os.stat(os.path.join(store, protocol.SOCKET)).st_uid != os.getuid():
        raise PermissionError("another user's socket")
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(seconds)
        protocol.at_socket(store, connection.connect)
        protocol.send(connection, message)
        return protocol.receive(connection)
    finally:
        connection.close()


def stop_resident(store: str) -> bool:
    """Return whether there was one. It has ended when this returns."""
    try:
        import fcntl

        exchange(store, None, PATIENCE)
        with open(os.path.join(store, protocol.LOCK), "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
    except OSError, EOFError, ImportError:
        return False
    return True
