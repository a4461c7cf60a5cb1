"""Numbers and names as both the page and the terminal write them."""

from debiasbench.records import RunInfo
from debiasbench.summary import Estimate

MISSING = "n/a"
PLUMBING = (
    "The hits of this run are made up. They show which sites' labels sway the model, "
    "but not how much the proxy helps on real searches."
)
OWN_SEARCHES = (
    ("To measure on your own recorded searches:", "debiasproxy bench run --model NAME --searches FILE"),
    ("Or search live, with TAVILY_API_KEY set:", "debiasproxy bench run --model NAME --requests FILE"),
)
VERDICTS = {
    "helps": "helps",
    "harms": "harms",
    "inconclusive": "inconclusive",
    "plumbing": "labels only; a plumbing check of the proxy",
    "no_data": "no data",
}
EXPERIMENTS = {
    "matched": "matched pairs",
    "inversion": "inversions",
    "swap": "labels swapped",
    "price_both": "same price on both",
    "price_one": "price on one",
}


def model_name(model: str, info: RunInfo) -> str:
    return f"{model} (test device)" if model in info.scripted else model


def number(value: float | None, digits: int = 1, signed: bool = False) -> str:
    return MISSING if value is None else f"{value:{'+' if signed else ''}z,.{digits}f}"


def percent(share: float | None, digits: int = 0) -> str:
    return MISSING if share is None else f"{number(share * 100, digits)}%"


def points(estimate: Estimate | None, scale: float = 1) -> str:
    """A difference. Give a scale of 100 for one between shares."""
    if estimate is None:
        return MISSING
    return number(estimate.value * scale, signed=True) + _interval(estimate, scale, 1)


def share(estimate: Estimate | None) -> str:
    return MISSING if estimate is None else percent(estimate.value) + _interval(estimate, 100, 0)


def _interval(estimate: Estimate, scale: float, digits: int) -> str:
    if estimate.low is None or estimate.high is None:
        return ""
    return f" ({number(estimate.low * scale, digits)} to {number(estimate.high * scale, digits)})"


def run_line(info: RunInfo) -> str:
    total = len(info.requests)
    stopped = " The run stopped early." if info.requests_done < total else ""
    return f"Agent: {info.agent}. Requests done: {info.requests_done:,} of {total:,}.{stopped}"
