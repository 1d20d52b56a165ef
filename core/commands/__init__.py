"""The command line. Each command is a function called `command` in a module of its own."""

# Known here, so that opening the window does not wait for Typer.
NAMES = (
    *("detect", "train", "evaluate", "audit", "import", "export", "align", "render"),
    *("summary", "edit", "split", "share", "agreement"),
)


def names_a_command(arguments: list[str]) -> bool:
    """Whether the arguments ask for a command. None at all, or a single folder or image, ask for the window."""
    if len(arguments) > 1:
        return True
    return any(word in NAMES or word.startswith("-") for word in arguments)
