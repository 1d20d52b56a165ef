"""The pipeline as the graph that one run really was: its parts in order, and which of them feed the answer."""

from dataclasses import dataclass
from enum import Enum, auto

from faceloupe.core.base.papers import CASCADE_PAPER, SYMMETRY_PAPER
from faceloupe.core.detection.settings import Method
from faceloupe.core.detection.trace import FaceTrace
from faceloupe.gui.layers.layer import Group, TracedFace


class Role(Enum):
    """What a part of the pipeline did for one face."""

    FEEDS = auto()  # the answer depends on it
    ASIDE = auto()  # it ran, and the answer does not depend on it
    IDLE = auto()  # it did not run on this face


@dataclass(frozen=True)
class Node:
    """One part of the pipeline."""

    group: Group
    kind: str  # what it is made of, or whose method it is
    role: Role
    parent: Group | None  # the part that it takes its input from; None for the image
    branch: bool = False  # off the way to the answer


def pipeline_graph(traced: TracedFace) -> list[Node]:
    """The parts that the run's method has, in the order in which they run."""
    trace = traced.trace
    face = traced.face
    answer = traced.answer
    method = trace.settings.method
    nodes: list[Node] = []

    def add(group: Group, kind: str, *, ran: object, feeds: object = True) -> None:
        role = (Role.FEEDS if feeds else Role.ASIDE) if ran else Role.IDLE
        nodes.append(Node(group, kind, role, parent=nodes[-1].group if nodes else None))

    if method is Method.SYMMETRY:
        add(Group.SYMMETRY, SYMMETRY_PAPER.short, ran=True)
    else:
        add(Group.FINDER, _finder_kind(traced), ran=True, feeds=not traced.forced)
        is_used = face is None or face.improved is None or face.improved.any()
        add(Group.CASCADE, CASCADE_PAPER.short, ran=face and face.searches, feeds=is_used and _votes_count(face))
        if method is Method.AUTO:
            add(Group.REFINEMENT, "small networks", ran=face and face.steps, feeds=is_used)
    if answer and answer.reference is not None:
        add(Group.SCHEME, "a network, your cascades" if answer.scheme_searches else "a network", ran=True)
    add(Group.ANSWER, "points" if traced.has_points else "box only", ran=answer)
    add(Group.ALIGNMENT, "eq. 17", ran=traced.has_points)
    if method is Method.AUTO:
        symmetry = traced.symmetry
        parent = None if symmetry and symmetry.head is None else Group.FINDER
        role = Role.ASIDE if symmetry else Role.IDLE
        nodes.insert(-1, Node(Group.SYMMETRY, SYMMETRY_PAPER.short, role, parent, branch=True))
    return nodes


def _votes_count(face: FaceTrace | None) -> bool:
    """Whether the landmark cascades could veto the face, or moved a point that refinement started from."""
    if face is None or face.confirmation or face.checked is None:
        return True
    return bool((face.checked != face.rough).any())


def _finder_kind(traced: TracedFace) -> str:
    if traced.trace.finding:
        return "two networks"
    return "cascade, two networks" if traced.trace.candidates else "your own"
