"""Running commands without starting a process."""

import pytest

from faceloupe.core.commands import app
from faceloupe.gui.figures.command import command as render


def run_in_process(*arguments):
    """A command's exit status."""
    with pytest.raises(SystemExit) as exit:
        app.run(list(map(str, arguments)), app.COMMANDS | {"render": lambda: render})
    return exit.value.code
