"""Naming the package to install when Qt cannot load a system library. Imports no Qt."""

import ctypes
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

# Debian names a library's package after its file, as libxcb-cursor.so.0 → libxcb-cursor0, except for these.
_DEBIAN_PACKAGES = {
    "libz.so.1": "zlib1g",
    "libgthread-2.0.so.0": "libglib2.0-0",
    "libgobject-2.0.so.0": "libglib2.0-0",
    "libglib-2.0.so.0": "libglib2.0-0",
}


def debian_package(library: str) -> str:
    """The Debian or Ubuntu package that holds a library file."""
    stem, _, version = library.lower().partition(".so.")
    return _DEBIAN_PACKAGES.get(library, f"{stem}{'-' if stem[-1].isdigit() else ''}{version}")


def qt_startup_error() -> str | None:
    """Why no window can open, if that is so. Qt itself would abort the process with a guess."""
    if sys.platform != "linux":
        return None
    platform = os.environ.get("QT_QPA_PLATFORM") or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")
    if platform == "xcb" and not os.environ.get("DISPLAY"):
        return "there is no display to open the window on; `faceloupe --help` lists the commands that need none"
    package = find_spec("PySide6")
    assert package and package.origin
    qt = Path(package.origin).with_name("Qt")
    plugin = [qt / "plugins/platforms" / f"libq{name}.so" for name in platform.split(";")]
    widgets = qt / "lib/libQt6Widgets.so.6"
    if not widgets.exists():  # A distribution's own Qt, whose packages bring what they need.
        return None
    # Qt goes on to X11 when Wayland fails.
    if "QT_QPA_PLATFORM" not in os.environ and os.environ.get("DISPLAY"):
        plugin.append(qt / "plugins/platforms/libqxcb.so")
    plugin = [path for path in plugin if path.exists()]
    error = _load_error(widgets)
    if not error and plugin and all(map(_load_error, plugin)):
        error = _load_error(plugin[-1])
    return _advice(error, [widgets, *plugin[-1:]]) if error else None


def _load_error(library: Path) -> str:
    try:
        ctypes.CDLL(str(library))
    except OSError as error:
        return str(error)
    return ""


def _advice(error: str, files: list[Path]) -> str:
    # The loader stops at the first missing library; ldd lists them all, so that one install is enough.
    try:
        listing = subprocess.run(["ldd", *files], capture_output=True, text=True, check=False).stdout
    except OSError:
        listing = ""
    missing = sorted({*re.findall(r"(\S+) => not found", listing), *re.findall(r"^(lib\S+\.so\.\d+): ", error)})
    if not missing:
        return f"Qt cannot start: {error}"
    packages = " ".join(dict.fromkeys(map(debian_package, missing)))
    provides = " ".join(f"'{library}()(64bit)'" for library in missing)
    return (
        f"Qt needs {', '.join(missing)}, which this system lacks.\n"
        f"  Debian, Ubuntu: sudo apt install {packages}\n"
        f"  Fedora:         sudo dnf install {provides}"
    )
