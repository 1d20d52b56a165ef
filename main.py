"""The entry point, which opens the window or runs a command."""

import io
import sys
from collections.abc import Callable
from pathlib import Path


def main() -> None:
    """Run `faceloupe` with the process's arguments."""
    from faceloupe.core.base.log import start_log
    from faceloupe.core.base.process import configure_process
    from faceloupe.core.commands import names_a_command

    configure_process()
    start_log()
    arguments = sys.argv[1:]
    if names_a_command(arguments):
        run_command(arguments)
    else:
        from faceloupe.gui.app.application import launch

        sys.exit(launch(Path(arguments[0]) if arguments else None))


def run_command(arguments: list[str]) -> None:
    """Run the command that `arguments` name, then exit with its status."""
    from faceloupe.core.commands.app import COMMANDS, run

    for stream in (sys.stdout, sys.stderr):
        # Windows writes to a file or a pipe in its code page, which lacks most letters.
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # `render` draws with Qt, so core cannot import it.
    run(arguments, COMMANDS | {"render": _load_render})


def _load_render() -> Callable[..., None]:
    from faceloupe.gui.figures.command import command

    return command


if __name__ == "__main__":
    main()
