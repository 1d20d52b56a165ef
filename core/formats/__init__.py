"""Label formats. Each is a module that defines `FORMAT`, a `core.formats.interface.Format`."""

from core.formats.loading import read_labels

__all__ = ["read_labels"]
