"""Text to search terms, the same way for the index and for a query.

A term is a word without case or accents. An identifier gives itself and then its parts, a script that is
written without spaces gives each pair of characters, and a stop word gives nothing.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import filterfalse

from .english import STOP_WORDS

#: Thai, Lao, Burmese, Khmer, kana, Han and Hangul, as the inside of a character class.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
    "\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)

_LONGEST_WORD = 128
# An identifier with more parts is encoded data.
_MOST_PARTS = 12
_RUNS = re.compile(f"([{UNSPACED}]+)|[^ {UNSPACED}]+")
_JOINT = re.compile(r"_+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})")
_ASCII_GAPS = bytes(c if c > 127 or chr(c).isalnum() or chr(c) == "_" else 32 for c in range(256))


class _Characters(dict[int, str]):
    """A table for `str.translate` that drops accents and turns all that is no part of a word into a space."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        in_word = character == "_" or unicodedata.category(character)[0] in "LNM"
        self[code] = "" if 0x300 <= code < 0x370 or 0xFE00 <= code < 0xFE10 else character if in_word else " "
        return self[code]


class _Analysed(dict[bytes, str]):
    """The terms of each run of bytes between ASCII gaps. Real work is done once for each distinct run."""

    def __missing__(self, run: bytes) -> str:
        if len(self) > 200_000:
            self.clear()
        if run.isascii():
            found = " ".join(_word_terms(run.decode()))
        else:
            found = " ".join(term for whole, parts in words(run.decode()) for term in (whole, *parts))
        if len(run) <= _LONGEST_WORD:
            self[run] = found
        return found


_CHARACTERS, _ANALYSED = _Characters(), _Analysed()


def words(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each word of `text` as a term, with its parts if it is an identifier."""
    if text.isascii():
        plain = text.translate(_CHARACTERS)
    else:
        plain = unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).translate(_CHARACTERS))
    for run in _RUNS.finditer(plain):
        word = run[0]
        if run[1]:
            yield from ((word[n : n + 2], []) for n in range(max(1, len(word) - 1)))
        elif found := _word_terms(word):
            yield found[0], found[1:]


def _word_terms(word: str) -> list[str]:
    """The word and then its parts, or nothing."""
    if len(word) > _LONGEST_WORD or (whole := word.casefold()) in STOP_WORDS or not word.strip("_"):
        return []
    # Only a capital after the first letter makes a joint that is no underscore.
    parts = (whole.replace("_", " ") if word[1:] == whole[1:] else _JOINT.sub(" ", word).casefold()).split()
    if parts == [whole] or len(parts) > _MOST_PARTS:
        return [whole]
    return [whole, *filterfalse(STOP_WORDS.__contains__, parts)]


def terms(text: bytes) -> str:
    """The terms of UTF-8 text in order, separated by spaces."""
    return " ".join(filter(None, terms_of_runs(spaced(text).split())))


def spaced(text: bytes) -> bytes:
    """UTF-8 text with a space for each ASCII character that is no part of a word. The rest are its runs."""
    return text.translate(_ASCII_GAPS)


def terms_of_runs(runs: Iterable[bytes]) -> Iterator[str]:
    """For each run, its terms separated by spaces. It may have none."""
    return map(_ANALYSED.__getitem__, runs)
