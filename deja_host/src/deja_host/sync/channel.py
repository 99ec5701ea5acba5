"""The conversation between two dejas over ssh: messages and batches, a line at a time."""

import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

import cattrs
import orjson
from attrs import frozen

from deja_host.errors import DejaError
from deja_host.settings import Settings

from .batch import MAX_LINE_BYTES
from .peers import checked_host

# It starts each message, which sets those apart from whatever a login script prints.
_MARK = b"deja-sync-1 "
# A login shell, for the user's PATH. Nothing in this varies, so nothing needs quoting.
_REMOTE = 'exec "$(command -v deja || echo "$HOME/.local/bin/deja")" sync serve'
_OPTIONS = ("ConnectTimeout=20", "ServerAliveInterval=30", "ClearAllForwardings=yes", "ForwardAgent=no")


@frozen
class Wishes:
    push: bool = True
    pull: bool = False
    full: bool = False
    include_imported: bool = False


@frozen
class Greeting:
    machine: str
    store: str
    wishes: Wishes


class Broken(DejaError):
    def __init__(self) -> None:
        super().__init__("the other side ended the exchange early")


class Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self.write = outgoing.write

    def tell(self, message: object) -> None:
        self.write(_MARK + orjson.dumps(cattrs.unstructure(message)) + b"\n")
        self._outgoing.flush()

    def hear[T](self, kind: type[T], spool: IO[bytes] | None = None) -> T:
        """The next message. The lines before it go to `spool`."""
        while line := self._incoming.readline(MAX_LINE_BYTES):
            if line.startswith(_MARK) or (not spool and _MARK in line):
                with suppress(ValueError, TypeError, cattrs.BaseValidationError):
                    return cattrs.structure(orjson.loads(line.partition(_MARK)[2]), kind)
                break
            if spool:
                spool.write(line)
        raise Broken


@contextmanager
def connected(host: str, settings: Settings) -> Iterator[Channel]:
    host = checked_host(host)
    if not (ssh := shutil.which("ssh", path=settings.text("PATH") or None)):
        raise DejaError("ssh is not on PATH; install it, or use `deja sync export` and `deja sync import`")
    command = [
        ssh,
        "-T",
        *(f"-o{option}" for option in _OPTIONS),
        "--",
        host,
        f"sh -lc {shlex.quote(_REMOTE)}",
    ]
    with tempfile.TemporaryFile() as errors:
        pipe = subprocess.PIPE
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=errors, env=settings.variables)
        assert process.stdin
        assert process.stdout
        broken = False
        try:
            yield Channel(process.stdout, process.stdin)
        except Broken, BrokenPipeError:
            broken = True
        finally:
            with suppress(BrokenPipeError):
                process.stdin.close()
            process.stdout.close()
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
        if broken or process.returncode:
            errors.seek(max(0, errors.tell() - 400))
            said = " ".join(errors.read().decode(errors="replace").split()) or str(Broken())
            hint = "; install deja there" if process.returncode == 127 else ""
            raise DejaError(said + hint)
