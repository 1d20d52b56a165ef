"""What the window remembers about the person, as opposed to a folder: theme, keys, layout and recent folders."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

from faceloupe.core.base.atomic import replacing


def _path() -> Path:
    return platformdirs.user_config_path("faceloupe", appauthor=False) / "preferences.json"


def _read() -> dict[str, Any]:
    try:
        return dict(json.loads(_path().read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def load(name: str, default: Any) -> Any:
    """The remembered value, if it is of the same type as `default`."""
    value = _read().get(name)
    return value if isinstance(value, type(default)) else default


def save(name: str, value: object) -> None:
    """Keep a JSON value. Preferences are a convenience, so a full disk must not interrupt the work."""
    with suppress(OSError), replacing(_path(), durable=False) as draft:
        draft.write_text(json.dumps({**_read(), name: value}, indent=1))
