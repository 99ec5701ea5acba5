"""The entry point of the `deja` command.

Loading deja takes many times as long as answering, so the command is first offered to the resident process.
Until that declines, nothing is imported but a few of the quickest standard modules.
"""

import atexit
import os
import sys
import time

from deja_host.resident import client

#: A hook that has no answer after so many seconds says nothing.
HOOK_SECONDS = 3.0


def main() -> None:
    status = 1
    # This handler runs last. Python would then only free its objects, for a fifth of a cold search.
    atexit.register(lambda: _end(status))
    arguments = [argument.encode(errors="replace").decode() for argument in sys.argv[1:]]
    _open_closed_streams()
    request = client.Request(arguments)
    hook = bool(arguments) and arguments[0].startswith("hook-")
    try:
        status = _hook(request) if hook else _command(request)
        sys.stdout.flush()
    except OSError as error:
        # A reader that closes the pipe has seen enough.
        status = 0 if hook or isinstance(error, BrokenPipeError) else 1
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if status:
            sys.stderr.write(f"deja: {error}\n")
    except KeyboardInterrupt:
        status = 1


def _end(status: int) -> None:
    try:
        sys.stderr.flush()
        sys.stdout.flush()
    finally:
        os._exit(status)


def _open_closed_streams() -> None:
    """Each takes the lowest free descriptor, which would otherwise go to a socket or a file of the store."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115


def _command(request: client.Request) -> int:
    if reply := request.send():
        return reply.play()
    status = _run_here(request)
    if request.arguments[:1] not in (["stop"], ["uninstall"], ["update"]) and os.path.isdir(request.store):
        request.start_resident()
    return status


def _hook(request: client.Request) -> int:
    """Whatever happens, a hook ends in time and reports success: anything else would block its agent."""
    deadline = time.monotonic() + HOOK_SECONDS
    try:
        request.read_stdin(HOOK_SECONDS / 2)
        reply = request.send(deadline - time.monotonic())
        if not reply and request.start_resident():
            reply = request.send(deadline - time.monotonic())
        if reply:
            reply.play()
        elif (left := deadline - time.monotonic()) > 0:
            import threading

            timer = threading.Timer(left, os._exit, [0])
            timer.daemon = True
            timer.start()
            _run_here(request)
    except Exception as error:
        sys.stderr.write(f"deja: the hook failed: {type(error).__name__}\n")
    return 0


def _run_here(request: client.Request) -> int:
    import gc
    import io

    # Loading makes many objects and no garbage.
    gc.set_threshold(100_000)
    from deja_host.store.without_pandas import hide_pandas

    hide_pandas()
    from deja_host.cli.console import Console
    from deja_host.cli.main import run
    from deja_host.settings import Settings

    if request.stdin is not None:
        sys.stdin = io.TextIOWrapper(io.BytesIO(request.stdin))
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    return run(request.arguments, Console(Settings(request.variables), request.width))


if __name__ == "__main__":
    main()
