"""How long work reports on itself."""

from collections.abc import Callable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class GridCell:
    """A vertical stage of one horizontal sub-classifier, just trained. Rates are cumulative down the column."""

    cascade: str  # "face", or a landmark's name
    column: int  # horizontal sub-classifier, from 0
    row: int  # vertical stage, from 0
    features: int
    detection_rate: float
    false_alarm_rate: float


@dataclass(frozen=True)
class Progress:
    """What is being done, and the share of the whole job that is finished."""

    text: str
    share: float
    cell: GridCell | None = None


# May be called from any thread, and may raise `Cancelled`.
Reporter = Callable[[Progress], None]


def no_progress(progress: Progress) -> None:
    """The reporter for callers who do not watch."""


def subrange(reporter: Reporter, start: float, end: float) -> Reporter:
    """The reporter for a part of a job that takes it from share `start` to share `end`."""

    def report(progress: Progress) -> None:
        share = start + (end - start) * progress.share
        reporter(replace(progress, share=share))

    return report


def keep_alive(reporter: Reporter, progress: Progress) -> Reporter:
    """The reporter for a short part of a job: it repeats `progress`, so that the job can be cancelled meanwhile."""
    return lambda _: reporter(progress)
