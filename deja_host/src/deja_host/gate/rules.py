"""Reading the files in which the user says what deja may keep and show. Every request does this."""

import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from deja_hookspecs import stamp

from deja_host.errors import DejaError

_COMMENT = re.compile(r"(?:^|\s)#.*")


def read_rules[T](path: Path, parse: Callable[[str], T]) -> T | None:
    """None if there is no such file. One that cannot be read is an error, since it may forbid anything."""
    try:
        rules: T = _parsed(path, stamp(path), parse)
    except OSError as error:
        if isinstance(error, FileNotFoundError | NotADirectoryError) and not path.is_symlink():
            return None
        cause = error.strerror
    except UnicodeDecodeError:
        cause = "it is not saved as UTF-8"
    except (ValueError, RecursionError) as error:
        cause = str(error)
    else:
        return rules
    raise DejaError(f"everything is withheld until {path} is put right: {cause}")


def entries(text: str) -> frozenset[str]:
    """The lines of a list, without comments and the spaces or quotes around them."""
    lines = (_COMMENT.sub("", line).strip().strip("\"'\ufeff").strip() for line in text.splitlines())
    return frozenset(filter(None, lines))


@lru_cache(maxsize=16)
def _parsed(path: Path, version: str, parse: Callable[[str], Any]) -> Any:
    if "\0" in (text := path.read_text(encoding="utf-8-sig")):
        raise ValueError("it holds NUL bytes; save it as UTF-8 text")
    return parse(text)
