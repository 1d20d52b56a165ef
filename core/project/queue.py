"""Which image the model should look at next, and which the person should."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

_AHEAD = 3  # images after the visible one for each before it, because people mostly page forwards
_NOT_PREDICTED = 2.0  # sorts after every confidence


def prelabel_order(files: Sequence[str], visible: int, done: Container[str]) -> Iterator[str]:
    """The files that are not `done`: `files[visible]` first, then outwards from it. Lazy, so cheap to start again."""
    steps = max(visible, len(files) // _AHEAD + 1)
    for step in range(steps):
        start = visible + step * _AHEAD
        nearest = list(files[start : start + _AHEAD])
        behind = visible - 1 - step
        if behind >= 0:
            nearest.append(files[behind])
        for file in nearest:
            if file not in done:
                yield file


def queue_order(files: Iterable[str], confidences: Mapping[str, float], finished: Container[str]) -> list[str]:
    """The files that are not `finished`, least confident first.

    `confidences` holds each pre-labelled image's lowest confidence, 0 if no face was found in it. The images that the
    model has yet to see come last, in the order given.
    """
    waiting = [file for file in files if file not in finished]
    return sorted(waiting, key=lambda file: confidences.get(file, _NOT_PREDICTED))


def next_in_queue(queue: Sequence[str], current: str | None, passed: set[str]) -> str | None:
    """The image to offer after `current`, or None if no other waits.

    `passed` is kept up to date with the images that the person has moved on from. They wait until the rest have had
    their turn, so that two hard images cannot hand the person back and forth.
    """
    if current is not None:
        passed.add(current)
    if all(file in passed for file in queue):
        passed.intersection_update([current])
    return next((file for file in queue if file not in passed), None)
