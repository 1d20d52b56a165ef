"""A trained bidirectional cascade and its sub-classifiers."""

from dataclasses import dataclass

import numpy as np

BINS = 16  # of a feature's value
CONTEXTS = 4  # coarse bins of the feature before it


@dataclass(frozen=True, eq=False)
class SubClassifier:
    """One horizontal sub-classifier: an ordinary cascade of vertical stages, each a run of weak learners.

    A weak learner's Haar feature is the mean of one rectangle less that of another, over the mean slope in the window's
    middle. It adds `tables[learner, context, bin]` to the window's score, where the context is the previous learner's
    bin, coarsened, or for the first the window's contrast. That lets features act in pairs at no extra cost.
    """

    rectangles: np.ndarray  # uint8 (learners, 2, 5): left, top, right, bottom (both exclusive), channel
    binning: np.ndarray  # float32 (learners, 2): bin = value · gain + offset
    tables: np.ndarray  # float32 (learners, CONTEXTS, BINS)
    thresholds: np.ndarray  # float32 (learners,): a window whose score falls below this is rejected
    stages: np.ndarray  # int16 (learners,): the vertical stage of each learner
    # float32 (stages, 2): the detection and false-alarm rates after each stage, cumulative down the column. Detection
    # is of the positives that the sub-classifiers before this one missed. None in a model that did not keep them.
    rates: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.thresholds)

    def __post_init__(self) -> None:
        # The compiled scan checks no bounds.
        learners = len(self)
        if (
            self.rectangles.dtype != np.uint8
            or self.rectangles.shape != (learners, 2, 5)
            or self.binning.shape != (learners, 2)
            or self.tables.shape != (learners, CONTEXTS, BINS)
            or self.stages.shape != (learners,)
            or (self.rates is not None and self.rates.shape != (len(self.stage_ends), 2))
        ):
            raise ValueError("a sub-classifier's arrays do not agree")

    @property
    def stage_ends(self) -> np.ndarray:
        """For each vertical stage, how many learners a window has passed once it has passed that stage."""
        _, sizes = np.unique(self.stages, return_counts=True)
        return sizes.cumsum()

    @staticmethod
    def empty() -> "SubClassifier":
        """The sub-classifier that accepts every window."""
        return SubClassifier(
            np.empty((0, 2, 5), np.uint8),
            np.empty((0, 2), np.float32),
            np.empty((0, CONTEXTS, BINS), np.float32),
            np.empty(0, np.float32),
            np.empty(0, np.int16),
        )

    def followed_by(self, stage: "SubClassifier") -> "SubClassifier":
        """This one with a further vertical stage."""
        return SubClassifier(
            rectangles=np.concatenate([self.rectangles, stage.rectangles]),
            binning=np.concatenate([self.binning, stage.binning]),
            tables=np.concatenate([self.tables, stage.tables]),
            thresholds=np.concatenate([self.thresholds, stage.thresholds]),
            stages=np.concatenate([self.stages, stage.stages]),
        )


@dataclass(frozen=True, eq=False)
class Cascade:
    """A bidirectional cascade: sub-classifiers side by side, each trained on positives that those before it missed."""

    side: int  # of the square window, in pixels
    columns: tuple[SubClassifier, ...]

    def __post_init__(self) -> None:
        limits = (self.side,) * 4 + (1,)
        if not self.columns or any((column.rectangles > limits).any() for column in self.columns):
            raise ValueError("a cascade is empty or reaches outside its window")
