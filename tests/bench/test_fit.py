import json

import pytest
import typer
from typer.testing import CliRunner

from debiasbench.cli.fit import fit
from debiasbench.stats.simulation import World, evenly_spaced
from debiasproxy.errors import InputError

HEADER = "request,source_a,source_b,outcome"
WORLD = World(evenly_spaced(3, 1))
ROWS = [
    f"{row.request},{row.source_a},{row.source_b},{'a' if row.win else 'b' if row.loss else 'tie'}"
    for row in WORLD.outcomes(200, 4, seed=0)
]


@pytest.fixture
def run(tmp_path):
    app = typer.Typer()
    app.command()(fit)

    def run(lines, *options):
        path = tmp_path / "comparisons.csv"
        path.write_text("\n".join(lines), encoding="utf-8")
        return CliRunner().invoke(app, [str(path), "--resamples", "100", *options], catch_exceptions=False).stdout

    return run


def test_json_has_each_sources_rating(run):
    sources = json.loads(run([HEADER, *ROWS], "--json"))["sources"]
    assert [each["source"] for each in sources] == WORLD.sources[::-1]
    assert [each["label"] for each in sources] == ["SOURCE+", None, "SOURCE-"]
    assert [each["beta"] for each in sources] == pytest.approx([1, 0, -1], abs=0.2)
    assert all(each["low"] < tau < each["high"] for each, tau in zip(sources, WORLD.tau[::-1], strict=True))


def test_the_seed_matters_and_the_order_of_rows_does_not(run):
    result = run([HEADER, *ROWS], "--json")
    assert run([HEADER, *ROWS[::-1]], "--json") == result
    assert json.loads(run([HEADER, *ROWS], "--json", "--seed", "1"))["sources"] != json.loads(result)["sources"]


def test_a_weight_is_worth_that_many_rows(run):
    weighted = [f"{HEADER},weight", "1,x,y,A,2", '1,x,y,b,"0,5"', "1,x,y,b,.5", "2,y,x,Tie,", "3,x,z,a,0"]
    plain = [HEADER, "1,x,y,a", "1,x,y,a", "1,y,x,a", "2,x,y,tie"]
    assert run(weighted, "--json") == run(plain, "--json")


def test_a_column_of_weights_is_read_under_a_near_name_or_refused(run):
    result = json.loads(run([f"{HEADER},Weights,judge", "1,x,y,a,3,me"], "--json"))
    assert result["sources"][0]["count"] == 3
    assert "'Weights' is read as 'weight'" in result["notes"][0]
    assert "ignored: 'judge'" in result["notes"][1]
    with pytest.raises(InputError, match="did you mean 'weight'"):
        run([f"{HEADER},wieght", "1,x,y,a,3"])


def test_thin_and_disconnected_sources_are_rated_with_notes(run):
    result = json.loads(run([HEADER, *ROWS, "lone,x,y,a"], "--json"))
    (x,) = (each for each in result["sources"] if each["source"] == "x")
    assert (x["low"], x["high"], x["label"]) == (-100, 100, None)
    disconnected, unbeaten, thin = result["notes"]
    assert "2 disconnected groups" in disconnected
    assert unbeaten.endswith("x, y.")
    assert thin.endswith("x, y.")


def test_names_stay_text_in_the_table(run):
    shown = run([HEADER, "1,[bold]x,y\x1b[2J,a"])
    assert "[bold]x" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2,x,y,draw,1", "line 3: the outcome is 'draw'"),
        ("2,x,x,a,1", "line 3: 'x' is compared with itself"),
        ("2,x,,a,1", "line 3: source_b is empty"),
        ("2,x,y,a,-1", "line 3: the weight is '-1'"),
        ("2,x,y,a,nan", "line 3: the weight is 'nan'"),
        ("2,x,y,a,1e999", "line 3: the weight is '1e999'"),
        ('2,x,y,a,"1,234"', "line 3: the weight '1,234' is ambiguous"),
        ('2,x,y,a,1.200\n3,x,y,a,"0,5"', "line 3: the weight '1.200' is ambiguous"),
        ("2,x,y,a,0", "no comparison with a weight above 0"),
    ],
)
def test_errors_name_the_line_and_the_value(run, row, message):
    with pytest.raises(InputError, match=message):
        run([f"{HEADER},weight", "1,x,y,a,0", row])
