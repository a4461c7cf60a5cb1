"""Draws the README's picture from the verdicts of `bench quick`: plot_headline.py bench/results/headline

The folder has a copy of each run's report.json, as MODEL-searches.json and, where there is one, MODEL-suite.json.
"""

import argparse
from collections.abc import Iterator
from html import escape
from pathlib import Path

from debiasbench.quick.verdict import Points, Verdict
from debiasbench.report.forest import Scale
from debiasbench.summary import Estimate

LABELS, PANEL, ROW, TOP = 190, 230, 22, 66
HEADINGS = [
    ("Real searches:", "a posted site's address costs"),
    ("Real searches: the other site's", "hit is chosen, against off"),
    ("Suite: between equal items,", "label and style are worth"),
]
OFF_COLOUR, PROFILE_COLOUR = "#c2410c", "#1d4ed8"
Rows = dict[str, list[Points | None]]
"""For each profile, its figure in each panel."""


def rows_of(searches: Verdict, suite: Verdict | None) -> Rows:
    on_suite = {result.profile: result.both for result in suite.profiles} if suite else {}
    return {
        each.profile: [None if number else searches.posted_effect, each.unposted_change, on_suite.get(each.profile)]
        for number, each in enumerate(searches.profiles)
    }


def drawing(models: dict[str, Rows]) -> Iterator[str]:
    """Yields an SVG with a row for each model and profile."""
    rows = [row for each in models.values() for row in each.values()]
    scales = [Scale(map(_estimate, filter(None, column))) for column in zip(*rows, strict=True)]
    bottom = TOP + ROW * (len(rows) + len(models))

    def x(panel: int, percent: float) -> float:
        return round(LABELS + PANEL * (panel + percent / 100), 1)

    size = f'width="{x(len(HEADINGS), 4):.0f}" height="{bottom + 48}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="#222">'
    yield f'<rect {size} fill="#fff"/><text x="10" y="20" font-weight="bold">What moves a model\'s choice</text>'
    for panel, heading in enumerate(HEADINGS):
        for y, line in zip((TOP - 24, TOP - 8), heading, strict=True):
            yield f'<text x="{x(panel, 50)}" y="{y}" text-anchor="middle">{line}</text>'
        for at, points in scales[panel].ticks:
            yield f'<path d="M{x(panel, at)} {TOP}V{bottom}" stroke="{"#e5e5e5" if points else "#666"}"/>'
            yield f'<text x="{x(panel, at)}" y="{bottom + 16}" text-anchor="middle" font-size="10">{points}</text>'
    yield f'<text x="{x(1, 50)}" y="{bottom + 38}" text-anchor="middle">points, with 95% intervals</text>'
    y = TOP - ROW // 2
    for name, profiles in models.items():
        yield f'<text x="10" y="{(y := y + ROW) + 4}" font-weight="bold">{escape(name)}</text>'
        for profile, figures in profiles.items():
            colour = OFF_COLOUR if profile == "off" else PROFILE_COLOUR
            yield f'<text x="24" y="{(y := y + ROW) + 4}" fill="{colour}">{escape(profile)}</text>'
            for panel, figure in enumerate(figures):
                if figure and (mark := scales[panel].mark(_estimate(figure), None, "")).span:
                    low, high = (x(panel, end) for end in mark.span)
                    yield f'<path d="M{low} {y}H{high}" stroke="{colour}" stroke-width="1.5"/>'
                    yield f'<circle cx="{x(panel, mark.at)}" cy="{y}" r="4" fill="{colour}"/>'
    yield "</svg>"


def _estimate(figure: Points) -> Estimate:
    return Estimate(value=figure.points, low=figure.low, high=figure.high)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    verdicts = {file.stem: Verdict.model_validate_json(file.read_bytes()) for file in folder.glob("*.json")}
    names = sorted((name for name in verdicts if name.endswith("-searches")), key=lambda name: -verdicts[name].requests)
    models = {
        verdicts[name].run.model.rpartition("/")[2]: rows_of(
            verdicts[name], verdicts.get(name.replace("-searches", "-suite"))
        )
        for name in names
    }
    (folder / "effects.svg").write_text("\n".join(drawing(models)) + "\n", "utf-8")


if __name__ == "__main__":
    main()
