"""The system's clipboard, for terminals that do not take text for it themselves."""

import shutil
import subprocess

from deja_host.settings import Settings

# Each program, and the variable without which it has no clipboard to write to.
_PROGRAMS = (("pbcopy", "HOME"), ("wl-copy", "WAYLAND_DISPLAY"), ("xclip -selection clipboard", "DISPLAY"))


def copy(text: str, settings: Settings) -> bool:
    """Return whether a program took the text."""
    for line, variable in _PROGRAMS:
        name, *arguments = line.split()
        if settings.text(variable) and (program := shutil.which(name, path=settings.text("PATH"))):
            try:
                subprocess.run(
                    [program, *arguments],
                    input=text.encode(),
                    env=settings.variables,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    timeout=3,
                    check=True,
                )
            except OSError, subprocess.SubprocessError:
                continue
            return True
    return False
