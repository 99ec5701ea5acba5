"""Holding output to a size. The size is measured on the finished text, so no part of it goes uncounted."""

from collections.abc import Callable

from attrs import frozen

from deja_host.errors import DejaError


@frozen
class Budget:
    """The limit includes the line feed that ends the output."""

    limit: int
    size: Callable[[str], int]

    @classmethod
    def of_bytes(cls, limit: int) -> Budget:
        return cls(limit, lambda text: len(text.encode(errors="backslashreplace")))

    @classmethod
    def of_characters(cls, limit: int) -> Budget:
        return cls(limit, len)

    def inside(self, wrap: Callable[[str], str]) -> Budget:
        """The budget of a text that is to pass through `wrap`, such as a frame."""
        return Budget(self.limit, lambda text: self.size(wrap(text)))

    def admits(self, text: str) -> bool:
        return self.size(text) < self.limit

    def largest(self, render: Callable[[int], str], most: int, least: int = 0) -> int:
        """The largest amount whose rendering fits. Renderings should grow with the amount."""
        if self.admits(render(most)):
            return most
        if not self.admits(smallest := render(least)):
            raise DejaError(
                f"a budget of {self.limit:,} is too small: even the status takes {self.size(smallest) + 1:,}"
            )
        while most - least > 1:
            middle = (least + most) // 2
            least, most = (middle, most) if self.admits(render(middle)) else (least, middle)
        return least

    def fit(self, render: Callable[[int], str], most: int) -> str:
        return render(self.largest(render, most))

    def fit_items(self, render: Callable[[int, int], str], count: int, narrowest: int, widest: int) -> str:
        """`render(count, width)` for as many items as fit at their narrowest, then as wide as they can be."""
        narrowest = min(narrowest, widest)
        count = self.largest(lambda count: render(count, narrowest), count)
        return render(count, self.largest(lambda width: render(count, width), widest, narrowest))


def page_end(text: str, width: int) -> int:
    """Where a page of at most `width` characters ends: after a line, if that wastes little."""
    return len(text) if len(text) <= width else text.rfind("\n", width // 2, width) + 1 or width


def clip(text: str, width: int) -> str:
    """At most `width` characters from the start, with a mark if some are left out."""
    if len(text) <= width:
        return text
    kept = text[: max(0, width - 1)]
    gap = max(kept.rfind(" ", -20), kept.rfind("\n", -20))
    return (kept[:gap] if gap > width // 2 else kept).rstrip() + "…" * (width > 0)


def clip_middle(text: str, width: int) -> str:
    """Likewise from both ends, for a text whose end matters."""
    if len(text) <= width or width < 200:
        return clip(text, width)
    tail = text[-(width // 3) :]
    tail = tail.partition("\n")[2].strip("\n") or tail
    return f"{clip(text, width - len(tail) - 1)}\n{tail}"
