"""How `detect` and `align` scale with cores, and their memory as the batch grows.

python -m tests.benchmarks.batches [COUNT]
"""

import subprocess
import sys
import time
from contextlib import suppress

import psutil

from tests.benchmarks.desktop import fill_with_links, print_table, scratch_home, write_photo
from tests.data import ROOT, SAMPLE_POINTS, portrait


def run(*arguments):
    """The command's wall seconds, and the peak megabytes of it and its workers together."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen(
        [sys.executable, ROOT / "main.py", *map(str, arguments)], stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children())))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.25)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 2**20


def main():
    count, rows = int(sys.argv[1]) if sys.argv[1:] else 10_000, []
    with scratch_home() as scratch:
        sources = [scratch / name for name in SAMPLE_POINTS]
        for source in sources:
            write_photo(source, portrait(source.name, size=(250, 250))[0])
        few, many = (fill_with_links(scratch / str(size), sources, size) for size in (count // 10, count))
        for command, suffix in (("detect", ".csv"), ("align", "")):
            run(command, sources[0], "-o", scratch / f"{command}-warm{suffix}")
            (one, _), (two, peak), (_, small_peak) = (
                run(command, folder, "-o", scratch / f"{command}-{folder.name}-{jobs}{suffix}", "--jobs", jobs)
                for folder, jobs in ((many, 1), (many, 2), (few, 2))
            )
            rows.append(
                (command, f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}", f"{small_peak:.0f} and {peak:.0f} MB")
            )
    memory = f"Memory at {count // 10:,} and {count:,} images"
    print_table((f"{count:,} images", "--jobs 1", "--jobs 2", "Speed-up (target 1.7)", memory), rows)


if __name__ == "__main__":
    main()
