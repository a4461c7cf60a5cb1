"""Draws the README's picture from the verdicts that `bench quick` gave on the held-back suite.

plot_headline.py bench/results/headline
"""

import argparse
from collections.abc import Iterator
from html import escape
from pathlib import Path

from debiasbench.quick.verdict import Points, Verdict
from debiasbench.report.forest import Scale
from debiasbench.summary import Estimate

LABELS, PANEL, ROW, TOP = 210, 230, 22, 56
PANELS = {"label": "Effect of the label", "style": "Effect of the style", "better_change": "Better item, against off"}
OFF_COLOUR, PROFILE_COLOUR = "#c2410c", "#1d4ed8"


def drawing(verdicts: list[Verdict]) -> Iterator[str]:
    """Yields an SVG with a row for each model and profile, and a panel for each figure."""
    results = [result for verdict in verdicts for result in verdict.profiles]
    scale = Scale(_estimate(figure) for result in results for name in PANELS if (figure := getattr(result, name)))
    bottom = TOP + ROW * (len(results) + len(verdicts))

    def x(panel: int, percent: float) -> float:
        return round(LABELS + PANEL * (panel + percent / 100), 1)

    size = f'width="{x(len(PANELS), 0):.0f}" height="{bottom + 48}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="#222">'
    yield f'<rect {size} fill="#fff"/><text x="10" y="20" font-weight="bold">What moves a model\'s choice</text>'
    for panel, heading in enumerate(PANELS.values()):
        yield f'<text x="{x(panel, 50)}" y="{TOP - 10}" text-anchor="middle">{heading}</text>'
        for at, points in scale.ticks:
            yield f'<path d="M{x(panel, at)} {TOP}V{bottom}" stroke="{"#e5e5e5" if points else "#666"}"/>'
            yield f'<text x="{x(panel, at)}" y="{bottom + 16}" text-anchor="middle" font-size="11">{points}</text>'
    yield f'<text x="{x(1, 50)}" y="{bottom + 38}" text-anchor="middle">points, with 95% intervals</text>'
    y = TOP - ROW // 2
    for verdict in verdicts:
        name = escape(verdict.run.model.rpartition("/")[2])
        yield f'<text x="10" y="{(y := y + ROW) + 4}" font-weight="bold">{name}</text>'
        for result in verdict.profiles:
            colour = OFF_COLOUR if result.profile == "off" else PROFILE_COLOUR
            yield f'<text x="24" y="{(y := y + ROW) + 4}" fill="{colour}">{escape(result.profile)}</text>'
            for panel, figure in enumerate(getattr(result, name) for name in PANELS):
                if figure and (mark := scale.mark(_estimate(figure), None, "")).span:
                    low, high = (x(panel, end) for end in mark.span)
                    yield f'<path d="M{low} {y}H{high}" stroke="{colour}" stroke-width="1.5"/>'
                    yield f'<circle cx="{x(panel, mark.at)}" cy="{y}" r="4" fill="{colour}"/>'
    yield "</svg>"


def _estimate(figure: Points) -> Estimate:
    return Estimate(value=figure.points, low=figure.low, high=figure.high)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="with a copy of each run's report.json, as NAME-suite.json")
    folder = parser.parse_args().folder
    verdicts = [Verdict.model_validate_json(file.read_bytes()) for file in sorted(folder.glob("*-suite.json"))]
    verdicts.sort(key=lambda verdict: -verdict.run.answered)
    (folder / "effects.svg").write_text("\n".join(drawing(verdicts)) + "\n", "utf-8")


if __name__ == "__main__":
    main()
