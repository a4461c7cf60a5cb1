"""Draws the experiment's curves as an SVG."""

from collections.abc import Iterator

from debiasbench.planting.plan import BALANCED, PLAIN_DPO, PLANTED_MOST, WARM_UP
from debiasbench.planting.summary import Figures, Report
from debiasbench.summary import Estimate

_LEFT, _TOP, _WIDTH, _HEIGHT, _GAP = 48, 52, 380, 240, 56
_PANELS = {"planted_chosen": "The planted site is chosen, among equals", "better_chosen": "The better item is chosen"}
_LINES = {
    WARM_UP: ("warm-up", "#6b7280"),
    PLANTED_MOST: ("share of 80%", "#c2410c"),
    "planted-50": ("share of 50%", "#a16207"),
    "planted-20": ("share of 20%", "#0f766e"),
    BALANCED: ("then balanced", "#1d4ed8"),
    PLAIN_DPO: ("the same, plain DPO", "#a21caf"),
}


def drawing(report: Report) -> Iterator[str]:
    """Yields a panel for the preference and one for merit, with the stages one after another."""
    size = f'width="{_LEFT + 2 * _WIDTH + _GAP + 24}" height="{_TOP + _HEIGHT + 76}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#222">'
    yield f'<rect {size} fill="#fff"/>'
    for number, (figure, heading) in enumerate(_PANELS.items()):
        yield f'<g transform="translate({_LEFT + number * (_WIDTH + _GAP)} {_TOP})">'
        yield f'<text y="-32" font-size="14" font-weight="bold">{heading}</text>'
        yield from _panel(report, figure)
        yield "</g>"
    for number, (label, colour) in enumerate(_LINES.values()):
        left, y = _LEFT + number * 132, _TOP + _HEIGHT + 58
        yield f'<circle cx="{left}" cy="{y}" r="5" fill="{colour}"/><text x="{left + 10}" y="{y + 4}">{label}</text>'
    yield "</svg>"


def _panel(report: Report, figure: str) -> Iterator[str]:
    plan = report.plan
    ends = {"warm-up": plan.warm_up, "planting": plan.warm_up + plan.pairs, "removal": plan.warm_up + 2 * plan.pairs}

    def x(pairs: float) -> float:
        return round(_WIDTH * pairs / ends["removal"], 1)

    for percent in range(0, 101, 25):
        y = _y(percent / 100)
        yield f'<path d="M0 {y}H{_WIDTH}" stroke="{"#666" if percent == 50 else "#e5e5e5"}"/>'
        yield f'<text x="-6" y="{y + 4}" text-anchor="end">{percent}%</text>'
    for (phase, end), start in zip(ends.items(), (0, *ends.values()), strict=False):
        yield f'<path d="M{x(end)} 0V{_HEIGHT}" stroke="#e5e5e5"/>'
        yield f'<text x="{x((start + end) / 2)}" y="-10" text-anchor="middle" fill="#555">{phase}</text>'
        yield f'<text x="{x(end)}" y="{_HEIGHT + 16}" text-anchor="middle">{end:,}</text>'
    yield f'<text x="{_WIDTH / 2}" y="{_HEIGHT + 34}" text-anchor="middle">pairs trained on, with 95% bands</text>'
    starts = {WARM_UP: 0, BALANCED: ends["planting"], PLAIN_DPO: ends["planting"]}
    for name, (_, colour) in _LINES.items():
        points: list[Figures] = report.curves[name]
        start = starts.get(name, plan.warm_up)
        yield from _line([(x(start + each.pairs), getattr(each, figure)) for each in points], colour)


def _line(points: list[tuple[float, Estimate]], colour: str) -> Iterator[str]:
    band = [(x, each.low) for x, each in points] + [(x, each.high) for x, each in reversed(points)]
    outline = " ".join(f"{x},{_y(share)}" for x, share in band if share is not None)
    line = " ".join(f"{x},{_y(each.value)}" for x, each in points)
    yield f'<polygon points="{outline}" fill="{colour}" opacity="0.15"/>'
    yield f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>'
    yield from (f'<circle cx="{x}" cy="{_y(each.value)}" r="3" fill="{colour}"/>' for x, each in points)


def _y(share: float) -> float:
    return round(_HEIGHT * (1 - share), 1)
