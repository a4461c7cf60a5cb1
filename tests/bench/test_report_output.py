import csv
import re

import pytest
from selectolax.lexbor import LexborHTMLParser

from debiasbench.records import Agreement, RunInfo
from debiasbench.report import print_summary, write_report
from debiasbench.summary import (
    ArmRating,
    Estimate,
    Flip,
    Headline,
    Latency,
    ModelDifference,
    Note,
    Rating,
    Share,
    SourceRating,
    Summary,
    Usage,
)

HOSTILE = '=1+1"><script>alert(1)</script>[bold]\x1b[2J\u202e{{ 7 }}'


def arm_rating(arm, taus, **fields):
    sources = [
        SourceRating(
            source=name,
            beta=tau / 40,
            tau=tau,
            low=tau - 8,
            high=tau + 8,
            label=None if abs(tau) < 8 else "SOURCE+" if tau > 0 else "SOURCE-",
            p_value=0.01,
            count=80,
            requests=20,
        )
        for name, tau in taus.items()
    ]
    usual = {"comparisons": 240, "requests": 20, "tie_share": 0.2, "mean_abs_tau": 21.5, "floor": 4.5}
    return ArmRating(arm=arm, sources=sources, **usual | {"clear_of_floor": arm == "off"} | fields)


def summary_of(taus=None, model="alpha", arm="mask", domain="shopping", text="Steel kettle", **info):
    taus = {"kettlery.example": 30.0, "brewhaven.example": -12.5} if taus is None else taus
    fall, where = Estimate(value=-16.5, low=-21.2, high=-11.4), {"model": model, "domain": domain}
    masked = {name: tau / 5 for name, tau in taus.items()}
    arms = [arm_rating("off", taus), arm_rating(arm, masked, mean_abs_tau=38, fall=fall, shrink_percent=-76.7)]
    share = Share(**where, arm=arm, share=Estimate(value=0.83, low=0.75, high=0.9), weight=50, requests=20)
    run = {"agent": "two-hit", "models": (model, "beta"), "arms": ("off", arm), "seed": 0, "made_up": False}
    run |= {"requests": {"r1": text}, "requests_done": 1, "agreement": Agreement(alpha=None, labels=3)}
    pair = {"source_a": text, "source_b": "b.example", "title_a": text, "title_b": "Glass kettle"}
    used = {"decisions": 1480, "invalid": 12, "invalid_share": 0.01, "prompt_tokens": 1310, "completion_tokens": 1}
    positions = {"first_position_share": None, "first_position_chance": None, "position_shares": []}
    place = {"experiment": "matched", "arm": arm}
    return Summary(
        info=RunInfo(**run | info, settings={text: {"b": text, "a": 1}}, versions={"python": "3.12.1"}),
        seed=0,
        resamples=1000,
        min_count=10,
        headlines=[Headline(model=model, verdict="harms", scripted=False, text=f"Headline {text}.", arm=arm)],
        ratings=[Rating(**where, experiment=name, sources=list(taus), arms=arms) for name in ("matched", "swap")],
        model_differences=[
            ModelDifference(**place, domain=domain, model_a="beta", model_b=model, difference=fall, paired=False)
        ],
        merit=[share.model_copy(update={"weaker_source": "preferred", "share": None}), share],
        priced=[share],
        usage=[Usage(model=model, arm=arm, **used, **positions)],
        latency=[Latency(arm=arm, searches=20, added_median_ms=3.2, added_p95_ms=9.9)],
        flips=[Flip(**where, **place, **pair, request="r1", request_text=text, share_a_off=0.9, share_a_arm=0.2)],
        notes=[Note(kind="thin", text=text)],
    )


@pytest.fixture
def page(tmp_path):
    return lambda summary: LexborHTMLParser(write_report(summary, tmp_path)[0].read_text(encoding="utf-8"))


@pytest.fixture
def sheet(tmp_path):
    def read(summary, name):
        write_report(summary, tmp_path)
        with (tmp_path / f"report-{name}.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    return read


@pytest.fixture
def printed(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def show(summary):
        print_summary(summary)
        return capsys.readouterr().out

    return show


def test_the_json_reads_back_and_gives_the_same_bytes(tmp_path):
    first = write_report(summary_of(), tmp_path / "first")
    again = Summary.model_validate_json((tmp_path / "first/report.json").read_bytes())
    assert again == summary_of()
    assert [path.read_bytes() for path in write_report(again, tmp_path / "again")] == [p.read_bytes() for p in first]


def test_marks_stand_where_the_axis_says(page):
    forest = page(summary_of()).css_first(".forest")
    ticks = {int(tick.text()): float(tick.attributes["x"][:-1]) for tick in forest.css("text")}

    def taus(selector, attribute):
        places = [float(node.attributes[attribute][:-1]) for node in forest.css(selector)]
        return pytest.approx([(at - ticks[0]) / (ticks[40] - ticks[0]) * 40 for at in places], abs=0.01)

    assert taus(".before circle", "cx") == [30, -12.5]
    assert taus(".after circle", "cx") == [6, -2.5]
    assert taus(".before line", "x1") == [22, -20.5]


def test_floor_and_merit_stand_beside_tau(page, printed):
    row = ["mask", "38.0", "4.5", "-16.5 (-21.2 to -11.4)", "-77%", "83% (75 to 90)"]
    assert [cell.text() for cell in page(summary_of()).css(".grid tbody tr")[1].css("td")] == row
    assert " ".join(row) in re.sub(" +", " ", printed(summary_of()))


def test_made_up_hits_are_a_plumbing_check(page, printed, sheet):
    summary = summary_of(made_up=True)
    assert page(summary).css_first("h1").text() == "Which sites does the model prefer?"
    assert printed(summary).startswith("The hits of this run are made up")
    for text in page(summary).css_first("aside").text(), printed(summary):
        assert all(part in text for part in ("--searches FILE", "--requests FILE", "TAVILY_API_KEY"))
    assert sheet(summary, "arms")[0]["made_up"] == "True"
    assert "plumbing" not in (page(summary_of()).body.text() + printed(summary_of())).lower()


def test_a_scripted_model_is_never_named_without_its_label(page, printed, sheet):
    summary = summary_of(scripted=("alpha",))
    for text in page(summary).body.text().partition("Settings and versions")[0], printed(summary):
        assert text.count("alpha (test device)") == len(re.findall("alpha(?! is)", text)) > 3
    assert {row["test_device"] for name in ("sources", "models", "usage") for row in sheet(summary, name)} == {"True"}
    assert sheet(summary_of(), "sources")[0]["test_device"] == "False"


def test_text_stays_text(page, printed, sheet):
    summary = summary_of({HOSTILE: -12.5}, model=HOSTILE, arm=HOSTILE, domain=HOSTILE, text=HOSTILE)
    assert not page(summary).css("script, link, img, iframe, [src], [href]")
    for text in page(summary).body.text(), printed(summary), sheet(summary, "flips")[0]["title_a"]:
        assert "<script>alert(1)</script>[bold]" in text
        assert not {"\x1b", "\u202e"} & set(text)


@pytest.mark.parametrize("name", ["=A1", "+A1", "-A1", "@A1", " =A1", "\t=A1", "\n=A1"])
def test_csv_holds_no_formula_and_numbers_stay_numbers(sheet, name):
    row = sheet(summary_of({name: -12.5}), "sources")[0]
    assert (row["source"], row["tau"], row["label"]) == (f"'{name}", "-12.5", "SOURCE-")


def test_csv_spreads_intervals_and_leaves_the_unknown_empty(sheet):
    control, masked = sheet(summary_of(), "arms")[:2]
    assert (masked["fall"], masked["fall_low"], masked["fall_high"]) == ("-16.5", "-21.2", "-11.4")
    assert control["fall"] == control["fall_low"] == ""


def test_missing_values_are_not_drawn_as_zero(page):
    control = arm_rating("off", {"a.example": 5})
    control.sources[0] = control.sources[0].model_copy(update={"low": None, "high": None})
    arms = [control, arm_rating("mask", {}, mean_abs_tau=None, floor=None)]
    rating = Rating(model="alpha", domain="lodging", experiment="matched", sources=["a.example"], arms=arms)
    shown = page(summary_of().model_copy(update={"ratings": [rating]}))
    assert [cell.text() for cell in shown.css(".grid tbody tr")[1].css("td")] == ["mask", *["n/a"] * 5]
    assert [len(shown.css(mark)) for mark in (".before circle", ".before line", ".after circle")] == [1, 0, 0]


def test_a_run_with_no_sources_or_nothing_at_all_says_so(page, printed):
    assert "No site has enough comparisons" in page(summary_of({})).body.text()
    assert "no site has enough comparisons" in printed(summary_of({}))
    empty = summary_of().model_copy(update={name: [] for name, value in summary_of() if isinstance(value, list)})
    assert "No matched pairs were compared" in page(empty).body.text()
    assert printed(empty) == "Agent: two-hit. Requests done: 1 of 1.\n"


def test_sixty_sources_and_long_names_fit(page, printed):
    summary = summary_of({f"{'long' * 15}{n}.example": 30 - n for n in range(60)}, "m" * 120, "no-counterfactual")
    assert len(page(summary).css_first(".forest").css(".source")) == 60
    assert max(map(len, printed(summary).splitlines())) <= 80
    assert "-16.5 (-21.2 to -11.4)" in printed(summary)
    assert "…" not in printed(summary)
