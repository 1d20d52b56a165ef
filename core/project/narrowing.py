"""Applying the filter that a command or a library function is given to the labels that it has read."""

from faceloupe.core.data.faces import LabelSet
from faceloupe.core.project.project import Project


def narrowed(labels: LabelSet, where: str, *, to_train: bool = False) -> LabelSet:
    """The labels that pass a filter, which may also name what the folder of their images defines."""
    if not where.strip():
        return labels
    return Project(labels.root).dataset.narrow(labels, where, to_train=to_train)
