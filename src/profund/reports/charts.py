"""An evaluation's curves as inline SVG, which takes its colours and font from the page.

Only fixed words and numbers are drawn. Names belong to the page's legend, where they are escaped.
"""

import io
import re
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from profund.evaluation.results import Result

MARKERS = {"o": "●", "s": "■", "^": "▲", "D": "◆", "v": "▼", "P": "✚", "*": "★"}
"""Matplotlib's markers and their likenesses, so that colour alone never tells series apart."""

_COLOURS = 6
# Matplotlib knows no CSS variables, so it draws in stand-in colours that are swapped afterwards.
_VARIABLES = ("muted", "line", *(f"series-{number}" for number in range(_COLOURS)))
_STAND_INS = {name: f"#0102{number:02x}" for number, name in enumerate(_VARIABLES)}
_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "font.size": 9.5,
    "axes.grid": True,
    "axes.axisbelow": True,
    "lines.markersize": 5,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 0),
    **dict.fromkeys(("xtick.major.pad", "ytick.major.pad", "axes.labelpad"), 6),
    **dict.fromkeys(("axes.labelcolor", "xtick.color", "ytick.color"), _STAND_INS["muted"]),
    "grid.color": _STAND_INS["line"],
}


def legend(results: Sequence[Result]) -> list[tuple[Result, int, str]]:
    """Each result with the number of its colour, and its marker as a character."""
    signs = list(MARKERS.values())
    return [(result, n % _COLOURS, signs[n % len(signs)]) for n, result in enumerate(results)]


def curves(results: Sequence[Result]) -> dict[str, Markup]:
    """Those of `reliability`, `coverage` and `identity` that there are figures for."""
    metrics = [result.metrics for result in results]
    charts = {
        "reliability": (_reliability, any(m.reliability for m in metrics)),
        "coverage": (_coverage, any(m.accuracy_by_coverage for m in metrics)),
        "identity": (
            _identity,
            any(b.accuracy is not None for m in metrics for b in m.by_identity),
        ),
    }
    return {name: _svg(name, draw, results) for name, (draw, known) in charts.items() if known}


def _reliability(axes: Axes, results: Sequence[Result]) -> None:
    axes.plot([0, 1], [0, 1], color=_STAND_INS["muted"], linewidth=0.8, linestyle=":")
    for number, result in enumerate(results):
        bins, look = result.metrics.reliability, _look(number, result)
        points = [part.confidence for part in bins], [part.accuracy for part in bins]
        sizes = [10 + 220 * part.n / result.metrics.n for part in bins]
        axes.scatter(*points, sizes, look["color"], marker=look["marker"], clip_on=False, zorder=3)
        axes.plot(*points, markevery=[], **look)
    _rates_across(axes, "probability given")


def _coverage(axes: Axes, results: Sequence[Result]) -> None:
    for number, result in enumerate(results):
        if points := result.metrics.accuracy_by_coverage:
            across, up = [p.coverage for p in points], [p.accuracy for p in points]
            axes.plot(across, up, markevery=[-1], **_look(number, result))
    _rates_across(axes, "share of proteins called")


def _identity(axes: Axes, results: Sequence[Result]) -> None:
    for number, result in enumerate(results):
        rates = [band.accuracy for band in result.metrics.by_identity if band.n]
        axes.plot([float("nan") if r is None else r for r in rates], **_look(number, result))
    bands = next(r.metrics.by_identity for r in results if r.metrics.by_identity)
    labels = [f"{100 * band.low:.0f}–{100 * band.high:.0f}" for band in bands if band.n]
    axes.set_xticks(range(len(labels)), labels)
    axes.set_xlim(-0.4, len(labels) - 0.6)
    axes.set_xlabel("identity to the training set (%)")


def _rates_across(axes: Axes, label: str) -> None:
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_xlabel(label)


def _look(number: int, result: Result) -> dict[str, Any]:
    return {
        "color": _STAND_INS[f"series-{number % _COLOURS}"],
        "marker": list(MARKERS)[number % len(MARKERS)],
        "linestyle": "--" if result.baseline else "-",
        "linewidth": 1.3 if result.baseline else 2,
        "zorder": 2 if number else 3,
        "clip_on": False,
    }


def _svg(
    name: str, draw: Callable[[Axes, Sequence[Result]], None], results: Sequence[Result]
) -> Markup:
    # The default style and a fixed salt give the same bytes whatever the user's matplotlibrc.
    with matplotlib.style.context(["default", _STYLE | {"svg.hashsalt": name}]):
        figure = Figure(figsize=(3.9, 3.2))
        axes = figure.add_axes((0.18, 0.16, 0.76, 0.79))
        draw(axes, results)
        axes.set_ylim(0, 1)
        axes.set_ylabel("accuracy", labelpad=2)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        drawing = io.StringIO()
        figure.savefig(drawing, format="svg", transparent=True)
    return _inlined(drawing.getvalue())


def _inlined(document: str) -> Markup:
    svg = document[document.index("<svg") :]
    svg = re.sub(r"<(metadata|style)\b.*?</\1>", "", svg, flags=re.DOTALL)
    svg = re.sub(r'<g id="[^"]+"', "<g", svg)  # Each chart numbers its groups from one.
    for variable, colour in _STAND_INS.items():
        svg = svg.replace(colour, f"var(--{variable})")
    return Markup(svg)
