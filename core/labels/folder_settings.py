"""A folder's own settings, and where the person stopped."""

import json
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from faceloupe.core.base.atomic import replacing

NAME = "settings.json"


class FolderSettings:
    """JSON values by name. They change at every page turn, so they are kept apart from the labels and not flushed."""

    def __init__(self, *directories: Path) -> None:
        """Read those of each directory in turn, the later ones winning."""
        self.directory: Path | None = None  # where they are written, if at all
        self._values: dict[str, Any] = {}
        self._guard = threading.Lock()
        for directory in directories:
            with suppress(OSError, ValueError, TypeError):
                self._values.update(json.loads((directory / NAME).read_bytes()))

    def get(self, key: str, default: Any = None) -> Any:
        return self._values.get(key, default)

    def set(self, key: str, value: Any) -> None:
        with self._guard:
            self._values[key] = value
            # Writing would bring back the directory of a folder that has been moved away.
            if self.directory and self.directory.is_dir():
                with suppress(OSError), replacing(self.directory / NAME, durable=False) as draft:
                    draft.write_text(json.dumps(self._values, indent=2), encoding="utf-8")
