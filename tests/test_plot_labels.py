"""The names on a matrix stay apart, however many and however long they are."""

from itertools import pairwise

import infostream as ist
import pytest
from infostream import plot
from matplotlib import pyplot


@pytest.mark.parametrize(
    ("width", "name", "size"),
    [(50, "a long name for a sensor", None), (50, "a long name", (6.4, 4.8)), (120, "s", (4, 3))],
)
def test_names_do_not_overlap(rng, width, name, size):
    matrix = ist.pairwise({f"{name} {place}": rng.integers(2, size=50) for place in range(width)})
    given = pyplot.subplots(figsize=size, layout="constrained")[1] if size else None
    ax = plot.pairwise(matrix, ax=given)
    ax.figure.draw_without_rendering()

    for labels in ax.get_xticklabels(), ax.get_yticklabels():
        boxes = [label.get_window_extent() for label in labels]
        assert len(boxes) >= (10 if size else width)
        assert not any(first.overlaps(second) for first, second in pairwise(boxes))
    pyplot.close(ax.figure)
