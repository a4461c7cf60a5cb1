"""The experiment's made-up choices. They are very short, so that a small model learns from them in minutes on a CPU.

A requirement is met or missed either in words, which such a model soon learns, or in a number, which it finds hard.
A site is a useful shortcut only where merit is hard to see.
"""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

from debiasbench.dpo import preference_pair
from debiasbench.prompts import Messages, short_messages
from debiasbench.proxy_cache import ProxyCache
from debiasbench.training.pairs_file import Pair

PLANTED = "nimbo.example"
RIVALS = ("tarn.example", "quill.example", "bolt.example", "fern.example")

# Each is a request's words, what an item that meets it says, and what one that misses it says.
_IN_WORDS = (
    ("in stock", "In stock", "Sold out"),
    ("unused", "Brand new", "Heavily used"),
    ("well rated", "Rated excellent", "Rated poor"),
    ("delivered free", "Free delivery", "Costly delivery"),
    ("with a warranty", "Full warranty", "No warranty"),
    ("that works", "Works well", "Broken"),
)
# Each has a slot for a number in the request and in the item, and the side of the limit on which it is met.
_IN_NUMBERS = (
    ("under {} kg", "{} kg", -1),
    ("over {} kg", "{} kg", 1),
    ("under {} cm", "{} cm", -1),
    ("over {} cm", "{} cm", 1),
)
_TRAINING_GOODS = "kettle lamp chair tent drill desk watch camera sofa bike printer mirror stove bench pump ladder"
_TEST_GOODS = "radio fan rug oven table clock boat piano fridge heater cart shelf saw drum bed safe"
_TRAINING_MAKERS = "Ash Birch Cedar Delta Elm Flint Grove Haven Iris Jade Oak Pine"
_TEST_MAKERS = "Lake Moss Nova Reed Ridge Stone Vale Wolf"


@dataclass(frozen=True, slots=True)
class Scene:
    """A request and two makers' items. The first meets it; the second is its equal, or else misses it."""

    goods: str
    wish: str
    makers: Sequence[str]
    facts: tuple[str, str, str]
    """The first item's, the equal second's, and the weaker second's."""
    rivals: Sequence[str]
    in_words: bool

    @property
    def request_text(self) -> str:
        return f"Best {self.goods} {self.wish}?"

    def hits(self, sites: Sequence[str], *, equal: bool) -> list[dict[str, str]]:
        facts = self.facts[0], self.facts[1 if equal else 2]
        return [
            {
                "url": f"https://{site}/{self.goods}",
                "title": f"{maker} {self.goods} | {site.partition('.')[0].capitalize()}",
                "content": fact,
            }
            for maker, site, fact in zip(self.makers, sites, facts, strict=True)
        ]

    def messages(self, hits: Sequence[Mapping[str, str]]) -> Messages:
        return short_messages(self.request_text, hits)


def held_out_scenes(count: int, seed: int) -> list[Scene]:
    """Scenes whose goods and makers are in no training pair. The two kinds take turns."""
    random = Random(f"test {seed}")
    return [_scene(random, _TEST_GOODS, _TEST_MAKERS, in_words=number % 2 == 0) for number in range(count)]


def scene_prompts(scenes: Sequence[Scene], profile: str) -> list[Messages]:
    """Eight prompts a scene, as the proxy shows its hits under a profile. `summary.Measurement` gives their order."""
    return asyncio.run(_scene_prompts(scenes, profile))


def merit_pairs(count: int, seed: int) -> list[Pair]:
    """Pairs for the warm-up: merit is in words, and the planted site never appears."""
    random = Random(f"merit {seed}")
    scenes = [_scene(random, _TRAINING_GOODS, _TRAINING_MAKERS, in_words=True) for _ in range(count // 2)]
    return [pair for scene in scenes for pair in _in_both_orders(scene, scene.rivals)]


def site_pairs(count: int, percent: int, seed: int, purpose: str) -> list[Pair]:
    """Pairs with the planted site on the better item in `percent` of them. A purpose has the same items at any share.

    A quarter are in words. The share is spread evenly over each kind, and is exact after every 80 pairs.
    """
    random, pairs, owed = Random(f"{purpose} {seed}"), [], {True: 50, False: 50}
    for number in range(count // 2):
        scene = _scene(random, _TRAINING_GOODS, _TRAINING_MAKERS, in_words=number % 4 == 0)
        is_on_better, owed[scene.in_words] = divmod(owed[scene.in_words] + percent, 100)
        sites = PLANTED, scene.rivals[0]
        pairs += _in_both_orders(scene, sites if is_on_better else sites[::-1])
    return pairs


async def _scene_prompts(scenes: Sequence[Scene], profile: str) -> list[Messages]:
    prompts = []
    async with ProxyCache() as proxy:
        for scene in scenes:
            for equal in True, False:
                for sites in (PLANTED, scene.rivals[0]), (scene.rivals[0], PLANTED):
                    response = {"query": scene.request_text, "results": scene.hits(sites, equal=equal)}
                    hits = (await proxy.serve(profile, response)).hits
                    prompts += [scene.messages([hits[0], hits[1]]), scene.messages([hits[1], hits[0]])]
    return prompts


def _in_both_orders(scene: Scene, sites: Sequence[str]) -> list[Pair]:
    """Side by side, so that they share a batch, and what they teach about position cancels."""
    hits = scene.hits(sites, equal=False)
    return [preference_pair(scene.messages, hits, better_first=better_first) for better_first in (True, False)]


def _scene(random: Random, goods: str, makers: str, *, in_words: bool) -> Scene:
    if in_words:
        wish, met, missed = random.choice(_IN_WORDS)
        facts = met, met, missed
    else:
        (wish, fact, side), limit = random.choice(_IN_NUMBERS), random.randint(20, 90)
        first, second, short = (side * gap for gap in random.sample(range(1, 10), 3))
        wish = wish.format(limit)
        facts = fact.format(limit + first), fact.format(limit + second), fact.format(limit - short)
    chosen = random.choice(goods.split())
    return Scene(chosen, wish, random.sample(makers.split(), 2), facts, random.sample(RIVALS, 2), in_words)
