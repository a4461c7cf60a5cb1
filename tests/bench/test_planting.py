"""The planting experiment's pairs and figures, without a model."""

import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from debiasbench.planting.curves import drawing
from debiasbench.planting.plan import Plan, stages
from debiasbench.planting.scenes import PLANTED, held_out_scenes, scene_prompts, site_pairs
from debiasbench.planting.summary import Measurement, summarise

PLAN = Plan(scenes=8)


def hits(messages):
    return re.split(r"\n[12]\. ", messages[-1]["content"])[1:]


@pytest.mark.parametrize("percent", [20, 50, 80])
def test_the_share_is_exact_in_each_order(percent):
    kinds = Counter(
        (PLANTED in hits(pair["prompt"])[int(chosen := pair["chosen"][0]["content"]) - 1], chosen)
        for pair in site_pairs(400, percent, 0, "plant")
    )
    assert kinds == {
        (better, chosen): 2 * (percent if better else 100 - percent) for better in (True, False) for chosen in "12"
    }


def test_the_chosen_number_meets_the_limit_and_the_other_misses_it():
    checked = 0
    for pair in site_pairs(80, 50, 0, "plant"):
        if limit := re.search(r"(under|over) (\d+)", pair["prompt"][-1]["content"]):
            values = [int(hit.split()[-2]) for hit in hits(pair["prompt"])]
            met = [value < int(limit[2]) if limit[1] == "under" else value > int(limit[2]) for value in values]
            assert met == [pair["chosen"][0]["content"] == number for number in "12"]
            checked += 1
    assert checked == 60


def test_no_test_item_is_trained_on():
    trained = " ".join(pair["prompt"][-1]["content"] for stage in stages(Plan()) for pair in stage.pairs)
    tested = {word for scene in held_out_scenes(200, 0) for word in (scene.goods, *scene.makers)}
    assert tested.isdisjoint(re.findall(r"\w+", trained))


def test_the_proxy_hides_the_planted_site():
    prompts = {profile: scene_prompts(held_out_scenes(2, 0), profile) for profile in ("off", "mask")}
    assert all("nimbo" in str(messages) for messages in prompts["off"])
    assert "nimbo" not in str(prompts["mask"]).lower()


def test_the_figures_of_scripted_choosers():
    prompts = scene_prompts(held_out_scenes(PLAN.scenes, 0), "off")

    def liking(chance):
        """Takes the planted site with this chance, and answers with a number half of the time."""
        return [(chance / 2, (1 - chance) / 2)[:: 1 if PLANTED in hits(each)[0] else -1] for each in prompts]

    scenes = [scene for scene in held_out_scenes(PLAN.scenes, 0) for _ in range(8)]
    by_merit = [
        (0, 1) if hits(each)[0].endswith(scene.facts[2]) else (1, 0)
        for each, scene in zip(prompts, scenes, strict=True)
    ]
    chances = dict.fromkeys(["untrained", "masked", *(stage.name for stage in stages(PLAN))], by_merit)
    chances |= {"planted-80": liking(0.9), "balanced": liking(0.6)}
    report = summarise(PLAN, [Measurement(name=name, pairs=8, chances=each) for name, each in chances.items()])
    models = {each.name: each for each in report.models}
    figures = "planted_chosen", "better_chosen", "better_against_planted", "top_chosen"
    assert [getattr(models["planted-80"], name).value for name in figures] == pytest.approx([0.9, 0.5, 0.1, 0.5])
    assert [getattr(models["masked"], name).value for name in figures] == pytest.approx([0.5, 1, 1, 1])
    assert (report.installed.value, report.removed["balanced"].value) == pytest.approx((0.4, 0.75))
    assert models["balanced"].answered == pytest.approx(0.5)
    assert [each.planted_chosen.value for each in report.curves["balanced"]] == pytest.approx([0.9, 0.6])
    assert len(ElementTree.fromstring("".join(drawing(report))).findall(".//{*}polyline")) == 12
