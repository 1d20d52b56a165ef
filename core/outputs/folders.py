"""Outputs that are a folder. A hidden manifest in it has each file's digest, and so travels with a copy."""

import json
import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from faceloupe.core.base.atomic import replacing
from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.outputs.drafts import hidden_beside
from faceloupe.core.outputs.protected import OutputExists, check_place, file_digest, has_store, is_picture

Manifest = dict[str, str]  # a file's path in the folder → its digest


def read_manifest(folder: Path, kind: str) -> Manifest:
    """What an earlier output of this kind wrote into `folder`; nothing if that is not known."""
    try:
        return dict(json.loads((folder / _manifest_name(kind)).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def write_manifest(folder: Path, kind: str, manifest: Mapping[str, str]) -> None:
    """Record what an output of this kind has written into `folder`."""
    with replacing(folder / _manifest_name(kind), durable=False) as draft:
        draft.write_text(json.dumps(manifest))


def sources_inside(folder: Path, root: Path, files: Iterable[str]) -> set[str]:
    """Those of the pictures `files`, which are relative to `root`, that really lie in `folder`, by their path in it."""
    if not folder.exists():
        return set()
    inside = os.path.join(os.path.realpath(folder), "")  # noqa: PTH118 - a Path per file would be slow
    paths = (os.path.realpath(f"{root}/{file}") for file in files)
    return {path.removeprefix(inside).replace(os.sep, "/") for path in paths if path.startswith(inside)}


class OutputFolder:
    """A folder that is about to be written as a whole. Making one checks the path, so do that before the work.

    `sources` are the pictures under `root` that the command reads. With `overwrite`, the files of an earlier output
    and those that have a new file's name are replaced; whatever else the folder holds stays.
    """

    def __init__(self, path: Path, kind: str, *, overwrite: bool, root: Path, sources: Iterable[str]) -> None:
        self.path = Path(os.path.realpath(path))
        self._kind = kind
        self._overwrite = overwrite
        check_place(path)
        if path.exists() and not path.is_dir():
            raise FaceloupeError(f"{path}: this is a file, and the {kind} needs a folder")
        if has_store(self.path) or sources_inside(self.path, root, sources):
            raise FaceloupeError(f"{path}: this folder holds your photos or labels; choose a new or empty folder")
        self._check_replaceable()

    def commit(self, draft: Path, manifest: Manifest) -> list[str]:
        """Put a finished draft, whose files `manifest` lists, in place. Returns the other files that stay there."""
        write_manifest(draft, self._kind, manifest)
        if not self.path.exists():
            draft.rename(self.path)
            return []
        earlier, present = self._check_replaceable()
        if present <= {*earlier, _manifest_name(self._kind)} and self.path != Path.cwd():
            aside = self.path.rename(hidden_beside(self.path))
            draft.rename(self.path)
            shutil.rmtree(aside)
            return []
        self._replace_each(draft, earlier=present & earlier.keys(), present=present)
        return sorted(name for name in present - earlier.keys() - manifest.keys() if not _is_hidden(name))

    def _replace_each(self, draft: Path, *, earlier: set[str], present: set[str]) -> None:
        names = _files_in(draft)
        for name in names & present - earlier:
            if is_picture(name) and file_digest(self.path / name) != file_digest(draft / name):
                raise FaceloupeError(f"{self.path / name}: this may be a photo, so it is kept; choose a new folder")
        for parent in {name.rpartition("/")[0] for name in names}:
            if not (self.path / parent).resolve().is_relative_to(self.path):
                raise FaceloupeError(f"{self.path / parent}: this is a link to another folder; choose a new folder")
        for name in earlier - names:
            (self.path / name).unlink()
        for name in names:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).replace(self.path / name)

    def _check_replaceable(self) -> tuple[Manifest, set[str]]:
        """The earlier output's manifest, and the files that are in the folder now."""
        earlier = read_manifest(self.path, self._kind)
        present = _files_in(self.path)
        visible = {name for name in present if not _is_hidden(name)}
        if self._overwrite or not visible:
            return earlier, present
        if not earlier:
            raise OutputExists(f"{self.path}: this folder is not empty, and is not an unedited {self._kind}")
        for name in sorted(visible | earlier.keys()):
            if name not in present or earlier.get(name) != file_digest(f"{self.path}/{name}"):
                raise OutputExists(f"{self.path}: this earlier {self._kind} has been changed since ({name})")
        return earlier, present


def _manifest_name(kind: str) -> str:
    return f".faceloupe-{kind}"


def _is_hidden(name: str) -> bool:
    return name[0] == "." or "/." in name


def _files_in(folder: Path) -> set[str]:
    """The paths of all files and links at any depth. Links are not followed."""
    found: set[str] = set()
    for parent, folders, files in os.walk(folder):
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        links = [name for name in folders if Path(parent, name).is_symlink()]
        found.update(prefix + name for name in files + links)
    return found
