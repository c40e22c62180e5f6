"""Times every public function and stream through Python, beside the alternatives.

python benches/speed.py [--only TEXT] [--patience SECONDS] [SECTION ...]

The sections are sizes, awkward, memory and threads. A * marks a missed target.
"""

import argparse
import ctypes
import functools
import math
import multiprocessing
import re
import warnings
from pathlib import Path

import infostream as ist
from peers import PEERS
from timing import best_seconds
from workloads import CONTAINERS, VALUES, WORKLOADS, Workload

SIZES = [10**power for power in range(2, 8)]
LABEL = max(len(str(workload)) for workload in WORKLOADS) + 1


def show(label, cells):
    print(f"{label!s:{LABEL}}" + "".join(f"{cell:>13}" for cell in cells), flush=True)


def judged(ratio, is_met):
    return f"{ratio:.{1 if ratio < 30 else 0}f}x{' ' if is_met else '*'}"


def affordable(call_for, most_rows, patience):
    """The time at each size, until one would take longer than the patience."""
    times = {}
    for rows in (rows for rows in SIZES if rows <= most_rows):
        times[rows] = best_seconds(call_for(rows))
        growth = max(times[rows] / times.get(rows // 10, math.inf), 10)
        if times[rows] * growth > patience:
            break
    return times


@functools.cache
def peer_seconds(peer, job, rows):
    call = job.theirs(peer, job.arguments(rows))
    return (
        best_seconds(call, 0.02) if call and (rows > SIZES[0] or call() is not None) else math.inf
    )


def quickest_peer(workload, sizes, patience):
    """The least time at each size. A peer drops out once it is slow, or far behind another."""
    job, racing = Workload("", workload.widths, workload.peer), PEERS
    for rows in sizes:
        times = {peer: peer_seconds(peer, job, rows) for peer in racing}
        best = min(times.values(), default=math.inf)
        if best == math.inf:
            return
        yield best
        racing = [peer for peer in racing if times[peer] < min(patience / 15, 2 * best + 0.02)]


def sizes(workloads, patience):
    print(
        "\nMilliseconds; the growth from the size before; "
        "how many times longer the quickest peer takes"
    )
    show("", SIZES)
    for workload in workloads:
        times = affordable(
            lambda rows, w=workload: w.ours(w.arguments(rows)), workload.most_rows, patience
        )
        show(workload, [f"{seconds * 1e3:.3f}  " for seconds in times.values()])
        # The targets are for scalars, and for up to four columns.
        width = workload.dimensions or sum(workload.widths)
        limit = math.inf if "Kernel" in workload.source or width > 4 else 14 if width <= 2 else 20
        growths = [seconds / times[rows // 10] for rows, seconds in list(times.items())[1:]]
        show("    growth", ["", *(judged(growth, growth <= limit) for growth in growths)])
        if workload.peer:
            leads = [
                best / ours
                for best, ours in zip(
                    quickest_peer(workload, times, patience), times.values(), strict=False
                )
            ]
            show(
                "    lead",
                [judged(lead, lead >= (3 if "KSG" in workload.source else 2)) for lead in leads],
            )


def awkward(workloads, patience):
    kinds = [*VALUES, *CONTAINERS][1:]
    for rows in 5000, 100_000:
        print()
        show(f"The time over that on normal data, at {rows} rows", kinds)
        for workload in workloads:
            if (
                best_seconds(workload.ours(workload.arguments(rows // 10)), 0) * 30 * len(kinds)
                > patience
            ):
                continue
            base = best_seconds(normal := workload.ours(workload.arguments(rows)))
            # scikit-learn's scores refuse missing values.
            usable = [
                kind if kind != "missing" or "mutual_info_" not in workload.source else "normal"
                for kind in kinds
            ]
            times = [
                best_seconds(workload.ours(workload.arguments(rows, kind)), 0.05) for kind in usable
            ]
            base = min(base, best_seconds(normal))
            show(workload, [judged(seconds / base, seconds <= 2 * base) for seconds in times])


def peak_over_input(workload, rows):
    """Needs Linux and glibc."""

    def kilobytes(field):
        return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])

    workload.ours(workload.arguments(SIZES[1]))()
    call = workload.ours(workload.arguments(rows))
    ctypes.CDLL(None).malloc_trim(0)  # so that the call cannot reuse what making the data took
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = kilobytes("VmRSS")
    call()
    return (kilobytes("VmHWM") - before) * 1024 / (8 * rows * sum(workload.widths))


def large_calls(workloads, patience):
    """Those that take a million rows in a fifth of the patience."""
    for workload in workloads:
        if all(
            best_seconds(workload.ours(workload.arguments(rows)), 0) * 6e6 / rows < patience
            for rows in SIZES[2:4]
        ):
            yield workload


def memory(workloads, patience):
    print()
    show("The peak memory over the input's size", [*SIZES[3:5], "growth"])
    # A new process for each, since a heap that has grown hides a peak.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for workload in large_calls(workloads, patience):
            small, large = (pool.apply(peak_over_input, (workload, rows)) for rows in SIZES[3:5])
            growth = 10 * large / max(small, 0.01)
            show(workload, [f"{small:.1f}", f"{large:.1f}", judged(growth, growth <= 11)])


def threads(workloads, patience):
    print()
    show("One thread's time over two threads'", SIZES[4:5])
    for workload in large_calls(
        (workload for workload in workloads if not workload.is_stream), patience
    ):
        call, times = workload.ours(workload.arguments(SIZES[4])), {1: math.inf, 2: math.inf}
        for count in [1, 2] * 2:
            ist.set_threads(count)
            times[count] = min(times[count], best_seconds(call, 0.2))
        ist.set_threads(None)
        show(workload, [judged(times[1] / times[2], times[1] / times[2] >= 1.7)])


if __name__ == "__main__":
    sections = {section.__name__: section for section in (sizes, awkward, memory, threads)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression that picks the workloads")
    parser.add_argument(
        "--patience", type=float, default=12, help="about the most seconds for one call"
    )
    parser.add_argument("sections", nargs="*", default=list(sections))
    options = parser.parse_args()
    warnings.simplefilter("ignore", ist.ShortReferenceWarning)
    for section in options.sections:
        sections[section](
            [w for w in WORKLOADS if re.search(options.only, str(w))], options.patience
        )
