"""What a regressor was told that it got wrong: faces that it refused, and false ones that it passed."""

from dataclasses import dataclass

import numpy as np

_UNLIKE, _ALIKE = 0.6, 0.8  # cosines between descriptors
_MOST = 2000  # exemplars


@dataclass(frozen=True, eq=False)
class Exemplars:
    """Changes the log-odds only of what looks like an exemplar, so it cannot harm faces unlike the user's."""

    exemplars: np.ndarray  # float32 (m, length), each of unit length
    changes: np.ndarray  # float32 (m,): to the log-odds

    def recall(self, descriptors: np.ndarray) -> np.ndarray:
        """The change to the log-odds of each descriptor: that of the exemplar most like it, fading with likeness."""
        cosines = _unit_rows(descriptors) @ self.exemplars.T
        likeness = np.clip((cosines.max(axis=1) - _UNLIKE) / (_ALIKE - _UNLIKE), 0, 1)
        return likeness * self.changes[cosines.argmax(axis=1)]


def add_exemplars(
    memory: Exemplars | None, descriptors: np.ndarray, changes: np.ndarray, spare: np.ndarray | None = None
) -> Exemplars | None:
    """`memory` with further exemplars. Those of `spare` that look like one are kept too, to stay as they are."""
    exemplars, changes = _unit_rows(descriptors[changes != 0]), changes[changes != 0]
    if not len(exemplars):
        return memory
    if spare is not None:
        spare = _unit_rows(spare)
        spare = spare[(spare @ exemplars.T).max(axis=1) > _UNLIKE]
        kept = np.zeros(len(spare)) if memory is None else memory.recall(spare)
        exemplars, changes = np.concatenate([exemplars, spare]), np.concatenate([changes, kept])
    if memory is not None:  # The newest come first, so they win ties and outlast the limit.
        exemplars, changes = np.concatenate([exemplars, memory.exemplars]), np.concatenate([changes, memory.changes])
    return Exemplars(exemplars[:_MOST].astype(np.float16).astype(np.float32), changes[:_MOST].astype(np.float32))


def _unit_rows(descriptors: np.ndarray) -> np.ndarray:
    """Each row scaled to length 1."""
    return descriptors / np.linalg.norm(descriptors, axis=1, keepdims=True)
