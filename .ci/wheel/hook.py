"""The build hook that makes the wheel's faceloupe/ folder a package."""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The wheel's `sources` setting puts each under faceloupe/.
PACKAGE_FILES = {
    "faceloupe.py": "__init__.py",
    ".ci/wheel/__main__.py": "__main__.py",
    ".ci/wheel/py.typed": "py.typed",
}


class PackageFilesHook(BuildHookInterface):
    """Adds `PACKAGE_FILES` to the wheel."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install imports the checkout's faceloupe.py, which an installed faceloupe/ would hide.
        if version != "editable":
            build_data["force_include"].update(PACKAGE_FILES)
