"""Applying a set of rules to a text or to a column of texts."""

import re
import sys
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deja_hookspecs import RedactRule

from ._matching import Span, compiled, encode, screen, secrets

if TYPE_CHECKING:
    import pyarrow as pa

KIND = r"[a-z0-9][a-z0-9-]*"
MARKER = rf"\[redacted:{KIND}\]".encode()
#: Colours, raw or as JSON spells them. `K` is in the colours that grep prints.
COLOUR = r"(?:\x1b|\\u001[bB])\[[0-9;:]*[mK]"
#: Masking one secret can put the next where a rule sees it, so a changed text is read again.
MAX_ROUNDS = 8

# The screen's first pattern occurs in every text: RE2 reports a failed scan as "nothing occurs".
_ANY_TEXT, _COLOURED, _FIRST_RULE = range(3)
_CLEAN = [_ANY_TEXT]


class Redactor:
    """Replaces secrets with ``[redacted:<kind>]``. Text without one comes back unchanged."""

    def __init__(self, rules: Iterable[RedactRule]) -> None:
        self._rules = tuple(rules)

    def __reduce__(self) -> tuple[Any, ...]:
        return Redactor, (self._rules,)

    @cached_property
    def version(self) -> str:
        """A fingerprint of the rules, of the modules that confirm their matches, and of this package."""
        from hashlib import sha256

        digest = sha256()
        files = sorted(Path(__file__).parent.glob("*.py"))
        for rule in self._rules:
            function = getattr(rule.confirm, "func", rule.confirm)
            code = getattr(function, "__code__", None)
            facts = (rule.kind, rule.pattern, rule.within, code and (code.co_qualname, code.co_firstlineno))
            digest.update(ascii(facts).encode())
            source = getattr(sys.modules.get(getattr(function, "__module__", "")), "__file__", None)
            if source and Path(source) not in files:
                files.append(Path(source))
        for file in filter(Path.is_file, files):
            digest.update(file.read_bytes())
        return digest.hexdigest()[:16]

    def text(self, text: str) -> str:
        data = encode(text)
        masked = self._redact(data, self._screen(data))
        return text if masked is data else masked.decode(errors="surrogatepass")

    def column(self, texts: pa.Array[Any]) -> pa.Array[Any]:
        """`text` for each value of an array of strings; nulls stay null."""
        import pyarrow as pa

        rows: list[Any] = texts.cast(pa.large_binary()).to_pylist()
        occurring, changed = self._screen, False
        for number, data in enumerate(rows):
            if data and (found := occurring(data)) != _CLEAN:
                rows[number] = self._redact(data, found)
                changed = changed or rows[number] is not data
        return pa.array(rows, texts.type) if changed else texts

    @cached_property
    def _screen(self) -> Callable[[bytes], list[int] | None]:
        return screen([r"\A", COLOUR, *(rule.within or rule.pattern for rule in self._rules)])

    def _redact(self, data: bytes, found: list[int] | None) -> bytes:
        """Return `data` itself if it holds no secret."""
        for _ in range(MAX_ROUNDS):
            plain = data
            if found is None or _COLOURED in found:
                plain = re.sub(COLOUR.encode(), b"", data)
                found = self._screen(plain)
            spans = self._spans(plain, found)
            if not spans:
                break
            data = self._mask(plain, spans)
            found = self._screen(data)
        return data

    def _spans(self, data: bytes, found: list[int] | None) -> list[tuple[int, int, int]]:
        """Start, end and rule number of each secret."""
        numbers = range(len(self._rules)) if found is None else [n - _FIRST_RULE for n in found]
        spans = [(*span, n) for n in numbers if n >= 0 for span in secrets(self._rules[n], data)]
        if spans and (markers := [marker.span() for marker in re.finditer(MARKER, data)]):
            return [(*part, n) for start, end, n in spans for part in _outside(markers, start, end)]
        return spans

    def _mask(self, data: bytes, spans: list[tuple[int, int, int]]) -> bytes:
        """Spans that overlap become one marker, named by the first to start, then by the earlier rule."""
        parts, done = [], 0
        for left, right, number in sorted(spans, key=lambda span: (span[0], span[2])):
            start, end = _whole_characters(data, left, right)
            if start >= done:
                parts += [data[done:start], f"[redacted:{self._rules[number].kind}]".encode()]
            done = max(done, end)
        return b"".join([*parts, data[done:]])


def _outside(markers: list[Span], start: int, end: int) -> Iterator[Span]:
    """The parts of a span that are not masked already."""
    number = bisect_right(markers, start, key=lambda marker: marker[1])
    while number < len(markers) and markers[number][0] < end:
        if start < markers[number][0]:
            yield start, markers[number][0]
        start = markers[number][1]
        number += 1
    if start < end:
        yield start, end


def _whole_characters(data: bytes, start: int, end: int) -> Span:
    r"""RE2's `\C` matches one byte, which may be part of a character."""
    while data[start] & 0xC0 == 0x80:
        start -= 1
    while end < len(data) and data[end] & 0xC0 == 0x80:
        end += 1
    return start, end


def check_rule(rule: RedactRule) -> None:
    """Raise ValueError if the rule is malformed or fails one of its examples."""
    if problem := next(_problems(rule), None):
        raise ValueError(f"redaction rule {rule.kind!r}: {problem}")


def _problems(rule: RedactRule) -> Iterator[str]:
    if not isinstance(rule.kind, str) or not re.fullmatch(KIND, rule.kind):
        yield "a kind is lower-case letters, digits and hyphens"
    for pattern in [rule.pattern] if rule.within is None else [rule.pattern, rule.within]:
        if not isinstance(pattern, str):
            yield f"a pattern is a string, not {type(pattern).__name__}"
        try:
            if compiled(pattern).search(b""):
                yield f"the pattern {pattern!r} matches empty text"
        except ValueError as error:
            yield f"the pattern {pattern!r} is not valid RE2: {error}"
    for examples in (rule.masks, rule.spares):
        if not isinstance(examples, tuple | list) or not all(isinstance(text, str) for text in examples):
            yield "`masks` and `spares` are tuples of strings"
    if not rule.masks:
        yield "`masks` needs at least one example"
    redactor = Redactor([rule])
    for text in rule.masks:
        if redactor.text(text) == text:
            yield f"it does not mask its example {text!r}"
    for text in rule.spares:
        if redactor.text(text) != text:
            yield f"it does not spare its example {text!r}"
