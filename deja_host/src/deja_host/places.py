"""Where deja keeps its files. Hooks import this, so it uses `os` alone."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

#: The version of the store's format, and the file in the store that states it.
FORMAT = 1
MANIFEST = "segments.json"


def process_variables() -> dict[str, str]:
    """This process's environment, with its true folder as PWD."""
    try:
        return {**os.environ, "PWD": os.getcwd()}
    except FileNotFoundError:  # The shell stands in a deleted folder.
        return {"PWD": os.sep, **os.environ}


def home(variables: Mapping[str, str]) -> str:
    return variables.get("USERPROFILE" if os.name == "nt" else "HOME") or os.path.expanduser("~")


def chosen(variables: Mapping[str, str], name: str) -> str | None:
    """The absolute path in a variable, if it is set."""
    if not (value := variables.get(name, "").strip()):
        return None
    if value == "~" or value.startswith(("~/", "~\\")):
        value = os.path.join(home(variables), value[2:])
    return os.path.abspath(os.path.join(variables.get("PWD", ""), value))


def config_folder(variables: Mapping[str, str]) -> str:
    base = chosen(variables, "XDG_CONFIG_HOME") or os.path.join(home(variables), ".config")
    return os.path.join(base, "deja")


def data_folder(variables: Mapping[str, str]) -> str:
    base = chosen(variables, "XDG_DATA_HOME") or (os.name == "nt" and chosen(variables, "APPDATA"))
    return os.path.join(base or os.path.join(home(variables), ".local", "share"), "deja")


def store_folder(variables: Mapping[str, str]) -> str:
    return chosen(variables, "DEJA_INDEX_DIR") or os.path.join(data_folder(variables), "store")
