"""The command line. Each command is a function called `command` in a module of its own."""

# Modules are named, not imported, so that a command pays only for its own imports and the window for none.
COMMANDS = {
    "detect": "faceloupe.core.commands.detect",
    "train": "faceloupe.core.commands.train",
    "evaluate": "faceloupe.core.commands.evaluate",
    "audit": "faceloupe.core.commands.audit",
    "import": "faceloupe.core.commands.import_labels",
    "export": "faceloupe.core.commands.export_labels",
    "align": "faceloupe.core.commands.align",
    "render": "faceloupe.gui.figures.command",
}


def names_a_command(arguments: list[str]) -> bool:
    """False when the arguments ask for the window: there are none, or a single folder or image."""
    return len(arguments) > 1 or any(word in COMMANDS or word.startswith("-") for word in arguments)
