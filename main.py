"""Opens the window or runs a command. The wheel installs this file as faceloupe/__main__.py."""

import sys
from pathlib import Path


def main() -> None:
    """Run `faceloupe` with the process's arguments."""
    from faceloupe.core.base.log import start_log
    from faceloupe.core.base.process import configure_process
    from faceloupe.core.commands import names_a_command

    configure_process()
    start_log()
    arguments = sys.argv[1:]
    if not names_a_command(arguments):
        from faceloupe.gui.app.application import launch

        sys.exit(launch(Path(arguments[0]) if arguments else None))

    from faceloupe.core.commands.app import run

    run(arguments)


if __name__ == "__main__":
    main()
