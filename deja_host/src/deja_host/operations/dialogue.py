"""What was said in one session, and the parts of it that a reader asks for."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum

from attrs import evolve, frozen
from deja_hookspecs import COMPACTION, Relation, Role

from deja_host.documents.matching import holds, slot_counts, word_forms
from deja_host.errors import DejaError
from deja_host.gate.pulls import record_pull
from deja_host.rank.query import parse_query
from deja_host.store.model import SPEECH_ROLES
from deja_host.store.session import Message, SessionInfo
from deja_host.text.terms import terms

from .memory import Memory
from .sessions import relatives

# Trellis plans a task between these two commands.
_TASK_STEP = re.compile(r"\btask\.py[\"']? +(create|start)\b")


class Phase(StrEnum):
    BRAINSTORM = "brainstorm"
    IMPLEMENT = "implement"
    ALL = "all"


@frozen
class Turn:
    session: SessionInfo
    message: Message
    #: Among the turns of its dialogue, from 0.
    number: int
    #: It may say how a matter ended.
    telling: bool = False


@frozen
class Dialogue:
    """Summaries are never part of it."""

    session: SessionInfo
    turns: list[Turn]
    #: Its commands, and its edits without their text.
    work: list[Message]
    #: The position of the last compaction.
    compacted_at: int | None = None
    children: int = 0

    def before_compaction(self) -> Dialogue:
        """What the agent lost at the last compaction; all of it, if there was none."""
        if (end := self.compacted_at) is None:
            return self
        turns = [t for t in self.turns if t.session is self.session and t.message.position < end]
        return evolve(self, turns=turns, work=[step for step in self.work if step.position < end])


@frozen
class Selection:
    dialogue: Dialogue
    #: The most wanted first, so that a budget drops the others.
    turns: list[Turn]
    grep: str | None = None
    #: The numbers of all turns that match, shown or not, and the words that match.
    hits: frozenset[int] = frozenset()
    words: frozenset[str] = frozenset()
    #: More turns were wanted than the limit admits.
    capped: bool = False


def dialogue(memory: Memory, session: SessionInfo, *, children: bool = False) -> Dialogue:
    """With `children`, the turns of its subagent runs follow its own."""
    turns: list[Turn] = []
    work, compacted_at = [], None
    for row in memory.view().rows("operations/dialogue", session=session.session):
        telling = bool(row.pop("telling"))
        message = Message(**row)
        if message.role in SPEECH_ROLES:
            turns.append(Turn(session, message, len(turns), telling))
        elif message.role != Role.SUMMARY:
            work.append(message)
        elif message.tool == COMPACTION:
            compacted_at = message.position
    if turns and turns[0].message.position < 0:  # The transcript itself has dropped these turns.
        compacted_at = max(0, compacted_at or 0)
    runs = [s for s in relatives(memory, session)[1] if s.relation == Relation.SUBAGENT] if children else []
    for run in runs:
        turns += [evolve(turn, number=len(turns) + turn.number) for turn in dialogue(memory, run).turns]
    return Dialogue(session, turns, work, compacted_at, len(runs))


def pulled(memory: Memory, session: SessionInfo) -> None:
    """Note that a reader asked for this very session."""
    record_pull(memory.store.folder, session.harness, session.id)


def context(memory: Memory, whole: Dialogue, grep: str | None, count: int, around: int) -> Selection:
    """The best turns that hold `grep` with their neighbours, or else those before the last compaction."""
    if grep is not None:
        found = matching(memory, whole, grep)
        best = sorted(found.turns, key=lambda turn: (not turn.telling, -turn.number))[:count]
        reach = range(1, min(around, len(whole.turns)) + 1)
        near = (turn.number + side * step for step in reach for turn in best for side in (1, -1))
        numbers = dict.fromkeys([*(turn.number for turn in best), *near])
        turns = [whole.turns[number] for number in numbers if 0 <= number < len(whole.turns)]
        return evolve(found, turns=turns, capped=not found.hits <= numbers.keys())
    if whole.compacted_at is None:
        return Selection(whole, whole.turns[:count], capped=len(whole.turns) > count)
    lost = whole.before_compaction().turns[::-1]
    # An agent may speak many times in a row, and what it was asked to do is what it needs most.
    request = [turn for turn in lost if turn.message.role == Role.USER][:1]
    turns = request + [turn for turn in lost[:count] if turn not in request]
    return Selection(whole, turns, capped=len(lost) > len(turns))


def extract(memory: Memory, whole: Dialogue, grep: str | None, phase: Phase = Phase.ALL) -> Selection:
    found = Selection(whole, whole.turns) if grep is None else matching(memory, whole, grep)
    if phase is Phase.ALL:
        return found
    steps = [
        (command.position, step)
        for command in whole.work
        if not command.failed
        for step in _TASK_STEP.findall(command.text)
    ]
    if not steps:
        raise DejaError("this session ran no `task.py create` or `task.py start`, so it has no phases")

    def planning(turn: Turn) -> bool:
        earlier = [step for position, step in steps if position < turn.message.position]
        return bool(earlier[-1] == "create" if earlier else steps[0][1] == "start")

    own = (turn for turn in found.turns if turn.session is whole.session)
    return evolve(found, turns=[turn for turn in own if planning(turn) == (phase is Phase.BRAINSTORM)])


def matching(memory: Memory, whole: Dialogue, grep: str) -> Selection:
    """The turns that hold every word: in some form, as a search finds it, or inside a longer word."""
    if not grep.strip():
        raise DejaError("--grep needs a word to look for")
    query, typed = parse_query(grep), grep.casefold().split()
    counts = [Counter(terms(turn.message.text.encode()).split()) for turn in whole.turns]
    forms = word_forms(memory.store.database, query, set().union(*counts))
    turns = [
        turn
        for turn, held in zip(whole.turns, counts, strict=True)
        if (len(slot_counts(forms, held)) == len(query.slots) and holds(query.phrases, turn.message.text))
        or _contains(turn.message.text.casefold(), typed)
    ]
    return Selection(whole, turns, grep, frozenset(turn.number for turn in turns), frozenset(forms))


def _contains(text: str, words: Sequence[str]) -> bool:
    return all(word in text for word in words)
