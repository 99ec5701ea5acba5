"""The files that plain read commands open. Codex has no read tool: it reads through the shell."""

import ntpath
import posixpath
import re
from collections.abc import Iterator

# Each program, with its options that take a value.
_READERS = {
    "cat": (),
    "tac": ("-s",),
    "less": ("-p", "-x"),
    "more": ("-n",),
    "bat": ("-r", "--line-range", "-l", "--language", "--style"),
    "head": ("-n", "-c", "--lines", "--bytes"),
    "tail": ("-n", "-c", "--lines", "--bytes"),
    "nl": ("-b", "-w", "-s", "-v", "-i", "-n"),
    "sed": ("-e", "-f"),
    "Get-Content": ("-TotalCount", "-Head", "-Tail", "-First", "-Last", "-Encoding"),
}
_ANY_READER = re.compile(rf"\b(?:{'|'.join(_READERS)}) ")
_TOKEN = re.compile(r"""(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\\ |[^\s'"|&;<>\\]+|\\)+(?:>>?&?)?|>>?&?|<|[|&;\n]+""")
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)"|\\( )""")
_COMPUTED = re.compile(r"[$`*?{]|^/dev/")
_MAX_CHARACTERS = 4000


def resolve(folder: str | None, path: str) -> str:
    """`path` as seen from `folder`, in the style of the machine that wrote them."""
    folder = folder or ""
    style = ntpath if "\\" in folder or folder[1:2] == ":" else posixpath
    return path if path.startswith("~") else str(style.normpath(style.join(folder, path)))


def files_read(command: str, folder: str | None) -> Iterator[str]:
    # A here-document is data, and its lines would pass for commands.
    command = command.partition("<<")[0]
    if len(command) > _MAX_CHARACTERS or not _ANY_READER.search(command):
        return
    for program, *arguments in _simple_commands(command):
        if program == "cd":
            if len(arguments) != 1 or _COMPUTED.search(arguments[0]):
                return
            folder = resolve(folder, arguments[0])
        elif (name := program.rpartition("/")[2]) in _READERS:
            for operand in _operands(name, arguments):
                if not _COMPUTED.search(operand):
                    yield resolve(folder, operand)


def _simple_commands(command: str) -> Iterator[list[str]]:
    """The words of each command, without redirected output. `shlex` would eat Windows paths, and is slow."""
    words: list[str] = []
    tokens = iter([*_TOKEN.findall(command.replace("\\\n", " ")), ";"])
    for token in tokens:
        if token[0] in "|&;\n":
            if words:
                yield words
            words = []
        elif token.endswith((">", ">&")):
            next(tokens, None)
        elif token != "<":
            quoted = "'" in token or '"' in token or " " in token
            words.append(_QUOTED.sub(_unquoted, token) if quoted else token)


def _unquoted(match: re.Match[str]) -> str:
    return match[1] or match[2] or match[3] or ""


def _operands(program: str, arguments: list[str]) -> list[str]:
    operands = []
    words = iter(arguments)
    for word in words:
        if word in _READERS[program]:
            next(words, None)
        elif word.startswith("#"):
            break
        elif word and not word.startswith(("-", "+")):
            operands.append(word)
    if program != "sed":
        return operands
    if "-n" not in arguments or any(word.startswith(("-i", "--in-place")) for word in arguments):
        return []
    return operands if "-e" in arguments or "-f" in arguments else operands[1:]
