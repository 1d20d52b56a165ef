"""A nearest-neighbour correction of a regressor's log-odds, for faces that it refused and false ones that it passed."""

from dataclasses import dataclass

import numpy as np

# Cosines between descriptors. An exemplar has no effect below the first, and its whole effect above the second.
_UNLIKE = 0.6
_ALIKE = 0.8
_MOST_EXEMPLARS = 2000


@dataclass(frozen=True, eq=False)
class Exemplars:
    """Descriptors, each with a change to the log-odds of what looks like it. Faces unlike them are not affected."""

    exemplars: np.ndarray  # float32 (m, length), each of unit length
    changes: np.ndarray  # float32 (m,): to the log-odds

    def logit_changes(self, descriptors: np.ndarray) -> np.ndarray:
        """The change to the log-odds of each descriptor: that of the nearest exemplar, fading with distance."""
        cosines = _unit_rows(descriptors) @ self.exemplars.T
        likeness = (cosines.max(axis=1) - _UNLIKE) / (_ALIKE - _UNLIKE)
        return np.clip(likeness, 0, 1) * self.changes[cosines.argmax(axis=1)]


def add_exemplars(
    earlier: Exemplars | None,
    descriptors: np.ndarray,
    changes: np.ndarray,
    *,
    protected: np.ndarray | None = None,
) -> Exemplars | None:
    """`earlier` with further exemplars.

    The `protected` descriptors keep their log-odds: those that look like a new exemplar become exemplars too.
    """
    changed = changes != 0
    if not changed.any():
        return earlier
    new = _unit_rows(descriptors[changed])
    parts = [Exemplars(new, changes[changed])]
    if protected is not None:
        protected = _unit_rows(protected)
        at_risk = protected[(protected @ new.T).max(axis=1) > _UNLIKE]
        unchanged = np.zeros(len(at_risk)) if earlier is None else earlier.logit_changes(at_risk)
        parts.append(Exemplars(at_risk, unchanged))
    if earlier is not None:
        parts.append(earlier)  # The newest come first, so they win ties and outlast the limit.
    exemplars = np.concatenate([part.exemplars for part in parts])[:_MOST_EXEMPLARS]
    changes = np.concatenate([part.changes for part in parts])[:_MOST_EXEMPLARS]
    # Rounded to half precision, in which the model file then stores them.
    return Exemplars(exemplars.astype(np.float16).astype(np.float32), changes.astype(np.float32))


def _unit_rows(descriptors: np.ndarray) -> np.ndarray:
    """Each row scaled to length 1."""
    return descriptors / np.linalg.norm(descriptors, axis=1, keepdims=True)
