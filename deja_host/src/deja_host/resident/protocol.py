"""What the resident and its callers agree on: where they meet, and how a message is framed.

The socket lies in the store's folder, which only its owner can enter. Messages are `marshal` data, because
importing `json` would take a third as long as a whole hook.
"""

import _socket
import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

SOCKET, LOCK = "resident.sock", "resident.lock"
#: In place of an exit status: the caller is to run the command itself, or to ask again with its stdin.
DECLINED, NEEDS_STDIN = -1, -2
MAX_STDIN_BYTES = 16 << 20

_LONGEST_ADDRESS = 100


def installation() -> str:
    """Differs between two processes that may run different code."""
    return f"{sys.prefix} {sys.version} {__file__} {os.environ.get('PYTHONPATH', '')}"


def at_socket(store: str, action: Callable[[str], None]) -> None:
    """Bind or connect. An address is short, so a socket with a long path is reached from its folder."""
    if len(os.fsencode(address := os.path.join(store, SOCKET))) <= _LONGEST_ADDRESS:
        action(address)
        return
    here = os.open(".", os.O_RDONLY)
    try:
        os.chdir(store)
        action(SOCKET)
    finally:
        os.fchdir(here)
        os.close(here)


def send(connection: _socket.socket, message: Any) -> None:
    data = marshal.dumps(message)
    connection.sendall(len(data).to_bytes(8) + data)


def receive(connection: _socket.socket) -> Any:
    """Raises EOFError if the other side has gone."""
    data = bytearray()
    while len(data) < 8 or len(data) < 8 + int.from_bytes(data[:8]):
        if not (piece := connection.recv(1 << 16)):
            raise EOFError
        data += piece
    return marshal.loads(data[8:])
