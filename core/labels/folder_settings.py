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
        self._lock = threading.Lock()
        for directory in directories:
            with suppress(OSError, ValueError, TypeError):
                text = (directory / NAME).read_bytes()
                self._values.update(json.loads(text))

    def get(self, key: str, default: Any = None) -> Any:
        """The value of a setting, or `default` if it has none."""
        return self._values.get(key, default)

    def set(self, key: str, value: Any) -> None:
        """Change a setting, and write them all if that is possible."""
        with self._lock:
            self._values[key] = value
            # Writing would bring back the directory of a folder that has been moved away.
            if not self.directory or not self.directory.is_dir():
                return
            with suppress(OSError), replacing(self.directory / NAME, durable=False) as draft:
                text = json.dumps(self._values, indent=2)
                draft.write_text(text, encoding="utf-8")
