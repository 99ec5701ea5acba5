"""A log that is a row of zstd frames, as a stream."""

import io
from collections.abc import Callable
from typing import Any, BinaryIO


def unpacked(file: BinaryIO, skip: Callable[[str], None]) -> BinaryIO:
    """The text of a zstd file, up to any damage, which is told to ``skip``.

    A last frame that is cut short is no damage: the harness may still be writing it.
    """
    return io.BufferedReader(_Frames(file, skip))


class _Frames(io.RawIOBase):
    def __init__(self, file: BinaryIO, skip: Callable[[str], None]) -> None:
        from compression import zstd

        self._stream, self._error = zstd.ZstdFile(file), zstd.ZstdError
        self._skip, self._ended = skip, False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return 0 if self._ended else self._stream.readinto1(buffer)
        except self._error:
            self._skip("damaged frame")
        except EOFError:
            pass
        self._ended = True
        return 0
