"""The Typer application, which imports only the command that is asked for and turns failures into one line."""

import sys
from collections.abc import Callable, Mapping
from functools import partial

import typer

from faceloupe.core.base.errors import FaceloupeError, describe
from faceloupe.core.base.log import log
from faceloupe.core.base.papers import BOTH_PAPERS
from faceloupe.core.commands import NAMES
from faceloupe.core.commands.terminal import print_error

Command = Callable[..., None]

_HELP = (
    f"Label, inspect and demonstrate facial landmarks. `faceloupe [FOLDER | IMAGE]` opens the window.\n\n{BOTH_PAPERS}"
)


def run(arguments: list[str], commands: Mapping[str, Callable[[], Command]]) -> None:
    """Run the command that `arguments` name, then exit with its status. `commands` has a loader for each name."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(help=_HELP)(lambda: None)
    # Help, and the hint for a misspelt name, need them all.
    needed = [arguments[0]] if arguments[0] in NAMES else NAMES
    for name in needed:
        load = commands[name]
        app.command(name)(load())
    try:
        app(arguments, prog_name="faceloupe")
    except (FaceloupeError, OSError) as error:
        log.error("The command failed", exc_info=error)
        print_error(describe(error))
        sys.exit(1)


def _load_detect() -> Command:
    from faceloupe.core.commands.detect import command

    return command


def _load_train() -> Command:
    from faceloupe.core.commands.train import command

    return command


def _load_evaluate() -> Command:
    from faceloupe.core.commands.evaluate import command

    return command


def _load_audit() -> Command:
    from faceloupe.core.commands.audit import command

    return command


def _load_import() -> Command:
    from faceloupe.core.commands.import_labels import command

    return command


def _load_export() -> Command:
    from faceloupe.core.commands.export_labels import command

    return command


def _load_align() -> Command:
    from faceloupe.core.commands.align import command

    return command


def _load_for_dataset(name: str) -> Command:
    from faceloupe.core.commands.dataset import COMMANDS

    return COMMANDS[name]


COMMANDS: dict[str, Callable[[], Command]] = {
    "detect": _load_detect,
    "train": _load_train,
    "evaluate": _load_evaluate,
    "audit": _load_audit,
    "import": _load_import,
    "export": _load_export,
    "align": _load_align,
    **{name: partial(_load_for_dataset, name) for name in ("summary", "edit", "split", "share", "agreement")},
}
