"""Applying a function to each of many images, with progress, carrying on past those that cannot be read."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.parallel.batch import Failure, Result, run_batch


def map_images(
    function: Callable[[Path], Result],
    root: Path,
    files: Sequence[str],
    activity: str,
    progress: Reporter,
    jobs: int | None = 1,
) -> tuple[dict[str, Result], dict[str, str]]:
    """Call `function` on each image. Returns, by file, its results and the messages of its failures."""
    results = {}
    failures = {}
    progress(Progress(activity, 0.0))
    with closing(run_batch(function, root, files, jobs=jobs)) as batch:
        for done, (file, result) in enumerate(batch, 1):
            if isinstance(result, Failure):
                failures[file] = result.message
            else:
                results[file] = result
            text = f"{activity} {done:,} of {len(files):,}"
            progress(Progress(text, done / len(files)))
    return results, failures
