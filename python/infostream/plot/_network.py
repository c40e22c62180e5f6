"""A picture of a network."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._options.checks import count
from .._results.names import Name
from .._results.network import Network
from .._results.text import short_name
from ._axes import axes_or_new, expect, import_matplotlib

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMES = 24
_MOST_WRITTEN_LAGS = 3
_LEAST_BEND = 0.15


@dataclass
class _Arrow:
    """All the links from one series to another."""

    source: Name
    target: Name
    value: float = 0.0
    lags: list[int] = field(default_factory=list)


def network(found: Network, *, strongest: int = 40, ax: Axes | None = None) -> Axes:
    """The series on a circle, with arrows to those that each one drives, marked with their lags.

    A filled dot is a series whose own past tells of it. Series with no arrow are left out once the
    circle has 24.

    Args:
        found: What `infostream.network` returned.
        strongest: The most arrows to draw. The title says if there are more.
        ax: The axes to draw on.

    Examples:
        >>> import numpy as np, infostream as ist, infostream.plot
        >>> from matplotlib.figure import Figure
        >>> x, noise = np.random.default_rng(0).standard_normal((2, 1000))
        >>> found = ist.network({"x": x, "y": np.roll(x, 2) + noise}, max_lag=3)
        >>> ist.plot.network(found, ax=Figure().subplots()).get_title()
        'arrows are marked with their lags'
    """
    expect("found", found, Network)
    arrows = _arrows(found)
    drawn = arrows[: count("strongest", strongest)]
    order = _order(found.names, drawn)
    angles = np.pi - 2 * np.pi * np.arange(len(order)) / len(order)
    places = dict(zip(order, np.column_stack([np.cos(angles), np.sin(angles)]), strict=True))

    side = min(5 + len(order) / 8, 12)
    ax = axes_or_new(ax, (side + 1.5, side))
    _draw_series(ax, found, places)
    if drawn:
        _draw_arrows(ax, drawn, places)

    which = f"the strongest {len(drawn)} of {len(arrows)} " if len(drawn) < len(arrows) else ""
    title = f"{which}arrows are marked with their lags" if arrows else "no links between series"
    if len(order) < len(found.names):
        title += f"\n{len(order)} of {len(found.names)} series are shown"
    reach = 1.15 + 0.025 * max(len(short_name(name)) for name in order)
    ax.set(title=title, xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    ax.set_axis_off()
    return ax


def _arrows(found: Network) -> list[_Arrow]:
    """Strongest first. An arrow is as strong as its strongest link."""
    arrows: dict[tuple[Name, Name], _Arrow] = {}
    for link in sorted(found.links, key=lambda link: -link.value):
        if link.source != link.target:
            ends = link.source, link.target
            arrows.setdefault(ends, _Arrow(*ends, link.value)).lags.append(link.lag)
    return list(arrows.values())


def _order(names: tuple[Name, ...], arrows: list[_Arrow]) -> list[Name]:
    """The series in the order of a walk along the strongest arrows, so that few arrows cross."""
    neighbors = defaultdict(list)
    for arrow in arrows:
        neighbors[arrow.source].append(arrow.target)
        neighbors[arrow.target].append(arrow.source)

    visited: dict[Name, None] = {}
    waiting = [*(arrow.source for arrow in arrows), *names][::-1]
    while waiting:
        if (name := waiting.pop()) not in visited:
            visited[name] = None
            waiting.extend(reversed(neighbors[name]))
    linked = sum(bool(neighbors[name]) for name in visited)
    return list(visited)[: max(_MOST_NAMES, linked)]


def _draw_series(ax: Axes, found: Network, places: dict[Name, NDArray[Any]]) -> None:
    remembering = {link.target for link in found.links if link.source == link.target}
    colors = ["0.3" if name in remembering else "white" for name in places]
    xs, ys = np.transpose(list(places.values()))
    ax.scatter(xs, ys, s=45, c=colors, edgecolors="0.3", zorder=3)

    for name, (x, y) in places.items():
        is_left = x < -1e-9
        ax.text(
            1.06 * x,
            1.06 * y,
            short_name(name),
            rotation=np.degrees(np.arctan2(y, x)) + 180 * is_left,
            rotation_mode="anchor",
            ha="right" if is_left else "left",
            va="center",
            size="small" if len(places) <= 70 else "xx-small",
            parse_math=False,
        )


def _draw_arrows(ax: Axes, arrows: list[_Arrow], places: dict[Name, NDArray[Any]]) -> None:
    top = max(arrows[0].value, 1e-3)
    scale = import_matplotlib("cm").ScalarMappable(
        import_matplotlib("colors").PowerNorm(0.5, 0, top), "viridis_r"
    )
    ax.figure.colorbar(scale, ax=ax, label="information added (nats)", shrink=0.6)

    for arrow in reversed(arrows):
        start, end = places[arrow.source], places[arrow.target]
        bend = _bend(start, end)
        patch = import_matplotlib("patches").FancyArrowPatch(
            start,
            end,
            connectionstyle=f"arc3,rad={bend}",
            arrowstyle="-|>",
            mutation_scale=12,
            shrinkA=4,
            shrinkB=4,
            color=scale.to_rgba(arrow.value),
            linewidth=0.8 + 1.7 * np.sqrt(arrow.value / top),
        )
        ax.add_patch(patch)

        lags = [str(lag) for lag in sorted(arrow.lags)]
        if len(lags) > _MOST_WRITTEN_LAGS:
            lags[1:-1] = ["…"]
        middle = (start + end) / 2 + bend / 2 * _to_the_right(end - start)
        box = {"boxstyle": "round,pad=0.1", "color": "white", "alpha": 0.85}
        ax.text(middle[0], middle[1], ",".join(lags), ha="center", va="center", size=7, bbox=box)


def _bend(start: NDArray[Any], end: NDArray[Any]) -> float:
    """How far an arrow bows to its right, as a share of its length.

    Short arrows bow inward, where there is room, and the two ways between a pair bow differently.
    """
    chord = end - start
    inward = -float(_to_the_right(chord) @ (start + end)) / float(chord @ chord)
    closeness = float(np.tanh(inward / 6))
    return 1.5 * closeness + _LEAST_BEND * (1 + 3 * closeness**2)


def _to_the_right(direction: NDArray[Any]) -> NDArray[Any]:
    return np.array([direction[1], -direction[0]])
