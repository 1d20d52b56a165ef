"""Builds the Typer application and turns failures into one line."""

import sys
from importlib import import_module

import typer

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.commands import COMMANDS
from faceloupe.core.commands.terminal import print_error

_HELP = "Label, inspect and demonstrate facial landmarks. `faceloupe [FOLDER | IMAGE]` opens the window."


def run(arguments: list[str]) -> None:
    """Run the command that `arguments` name, then exit with its status."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(help=_HELP)(lambda: None)
    for name in [arguments[0]] if arguments[0] in COMMANDS else COMMANDS:
        app.command(name)(import_module(COMMANDS[name]).command)
    try:
        app(arguments, prog_name="faceloupe")
    except FaceloupeError as error:
        print_error(str(error))
        sys.exit(1)
    except OSError as error:
        print_error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(1)
