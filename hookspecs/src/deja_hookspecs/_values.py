"""Values as harnesses write them: JSON, times, content blocks and file URIs."""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import orjson

# An escaped backslash, a whole surrogate pair, or (group 1) half of one.
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
_OPENS_OBJECT = re.compile(r"[\s\0\ufeff]*\{")
YEAR_2200 = 7_258_118_400_000


def load_json(data: bytes | str) -> Any:
    """Parse JSON, or raise ValueError. A broken character costs only that character."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        text = data if isinstance(data, str) else data.decode(errors="replace")
        # JavaScript cuts strings between the halves of a pair, and a crash can leave NULs before a line.
        return orjson.loads(_ESCAPE.sub(lambda m: "\ufffd" if m[1] else m[0], text.strip("\0\ufeff")))


def as_object(value: Any) -> dict[str, Any]:
    """`value` if it is an object or the JSON text of one; otherwise an empty object."""
    if isinstance(value, dict):
        return value
    # Failing to parse plain text would cost two exceptions and a pass over all of it.
    if not (_OPENS_OBJECT.match(value) if isinstance(value, str) else isinstance(value, bytes)):
        return {}
    try:
        value = load_json(value)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def read_object(path: Path) -> dict[str, Any]:
    """The JSON object in a sidecar file; empty when the file is missing or damaged."""
    try:
        return as_object(path.read_bytes())
    except OSError:
        return {}


def epoch_ms(value: Any) -> int | None:
    """Epoch milliseconds from ISO 8601 (UTC unless it says otherwise) or from epoch seconds or ms."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return None
        time = round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)
        return time if 0 < time < YEAR_2200 else None
    if type(value) not in (int, float):
        return None
    if value < 1e11:
        value *= 1000
    return int(value) if 0 < value < YEAR_2200 else None


def optional_text(value: Any) -> str | None:
    """`value` if it is text that is not blank: the way to take a session fact from a record."""
    return value if isinstance(value, str) and value.strip() else None


def text_at(data: dict[str, Any], *keys: str) -> str | None:
    """The first of `keys` that holds text."""
    for key in keys:
        if isinstance(value := data.get(key), str) and value:
            return value
    return None


def text_blocks(content: Any) -> list[str]:
    """The texts of `content`: a string, one block such as ``{"text": ...}``, or a list of either."""
    texts = []
    for block in content if isinstance(content, list) else (content,):
        text = block.get("text") if isinstance(block, dict) else block
        if isinstance(text, str):
            texts.append(text)
    return texts


def text_of(content: Any) -> str:
    return content if isinstance(content, str) else "\n".join(text_blocks(content))


def without_tags(text: str, *tags: str) -> str:
    """`text` less each ``<tag>...</tag>`` element: how harnesses wrap what they add to a message."""
    # One character is much quicker to look for than a word.
    for tag in tags if "<" in text else ():
        if f"</{tag}>" in text:
            *closed, rest = text.split(f"</{tag}>")
            opening = re.compile(rf"<{re.escape(tag)}[\s>]")
            kept = (p[: m.start()] if (m := opening.search(p)) else f"{p}</{tag}>" for p in closed)
            text = "".join(kept) + rest
    return text


def inside_tag(text: str, tag: str) -> str | None:
    """The content of the first ``<tag>`` element; None if there is none."""
    content, closed, _ = text.partition(f"<{tag}>")[2].partition(f"</{tag}>")
    return content if closed else None


def local_path(value: str) -> str:
    """The path that a ``file://`` or remote-workspace URI names. A plain path is returned as it is."""
    if "://" not in value:
        return value
    return re.sub(r"^/(?=[A-Za-z]:)", "", unquote(urlsplit(value).path))
