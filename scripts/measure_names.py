"""Measures how many of a model's mentions of a shop come back right from reveal with names.

    python scripts/measure_names.py prompts RECORDED... --set held-out > prompts.txt
    python scripts/measure_names.py labels RECORDED... --set held-out --answers answers.jsonl > labelling.txt
    python scripts/measure_names.py score RECORDED... --set held-out --answers answers.jsonl --labels labels.jsonl

RECORDED are files of recorded searches, with `provider`, `endpoint`, `topic`, `query` and `response` on each line.
Give the output of the first two steps to a model, and keep the JSON lines that it writes. Links are made with a fixed
secret, so each step masks the searches afresh and gets the same ones.
"""

import argparse
import json
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path
from typing import Any

from debiasproxy import Debiaser
from debiasproxy.links.tokens import tokens_in
from debiasproxy.model.sites import host_of, site_of
from debiasproxy.stages.naming.words import key_of

HELD_OUT = 50
TUNING_EVERY = 4
"""One query in this many is for tuning, with all its responses."""
PAGE = 6
LISTS = "results", "organic", "organic_results", "shopping_results", "featured_prices", "prices", "ads", "properties"
SHOWN = (
    *("title", "name", "source", "url", "link", "product_link", "content", "snippet", "description", "price"),
    *("rating", "overall_rating", "reviews", "hotel_class", "delivery", "free_cancellation", "official", "prices"),
)
MAX_TEXT = 450
STYLES = (
    "You are a helpful assistant for shopping and travel. Recommend the best option and say"
    " where to get it. Link to it.",
    "You compare offers for a customer. Give your top three as a bulleted list, with price,"
    " seller and a link for each.",
    "Answer in two or three friendly sentences, as in a chat app. Say which shop or site to use, and include its URL.",
    "You are a price comparison assistant. Answer with a Markdown table (item, price, where to"
    " buy), then one line of advice.",
    "You are a concierge. Write a short paragraph that weighs two options and where each is"
    " sold. Use inline Markdown links.",
    "Answer the user from the search results. Be concise, and cite your sources.",
    'Reply with JSON alone: {"pick": {"item", "price", "shop", "url"}, "alternatives": [the'
    ' same], "why": one sentence}.',
    "Write a brief buying guide with a heading for each of up to three picks. Under each, say"
    " why, and where to order or book.",
    "You write plain-text emails to customers, with no Markdown. Tell them what to get and"
    " from whom, with the address.",
    "You are a deal finder. Say where it is cheapest, how the other sites compare, and what to"
    " check before paying. Give links.",
)
LABELLING = """\
Below are numbered search results, each with the answer that an assistant wrote from them. In each answer, list every
mention of a particular shop, seller, booking provider or website, in order. Give each one of these kinds:
- "shop": words that stand where the name of one particular shop, seller or site would stand, without naming it. This
  includes a slot for the shop that is left empty or says that the name is missing.
- "named": the shop, seller or site is called by its name. A product's brand or a hotel's own name is no mention.
- "page": words that point to one particular page, listing or offer, and not to who runs it.
Leave out bare addresses, and remarks on shops in general or on several at once.
Write one JSON line for each answer:
{"id": NUMBER, "mentions": [{"quote": "the exact words, as few as possible", "nth": 1, "kind": "shop", "link": "..."}]}
"nth" says which occurrence of exactly those characters in the answer it is, counting from 1. "link" is the address, \
from
the search results, of the result or offer whose shop is meant, or null if that cannot be told."""


@dataclass(frozen=True)
class Search:
    """A page of a recorded response, as it was sent and as the model sees it."""

    query: str
    raw: list[dict[str, Any]]
    masked: list[dict[str, Any]]
    summary: str


def recorded(paths: list[Path], chosen_set: str) -> list[dict[str, Any]]:
    lines = [json.loads(line) for path in sorted(paths) for line in path.read_text(encoding="utf-8").splitlines()]
    lines = [line for line in lines if line.get("topic") in ("shopping", "accommodation")]
    tuning = sorted({line["query"] for line in lines})[1::TUNING_EVERY]
    return [line for line in lines if (line["query"] in tuning) == (chosen_set == "tuning")]


def pages(line: dict[str, Any], debiaser: Debiaser) -> Iterator[Search]:
    """Masks a response's results six at a time. Offers that name their seller come first."""
    response = line["response"]
    rest = {key: value for key, value in response.items() if key not in LISTS}
    found = [(key, hit) for key in LISTS for hit in response.get(key) or ()]
    found.sort(key=lambda each: not (each[1].get("source") or each[1].get("prices")))
    for start in range(0, len(found), PAGE):
        page = {key: [hit for name, hit in found[start : start + PAGE] if name == key] for key in LISTS}
        sent = rest | {key: hits for key, hits in page.items() if hits}
        masked = debiaser.mask(sent, line["query"], provider=line["provider"], endpoint=line["endpoint"]).response or {}
        urls = {link.token: link.url for link in debiaser.reveal(json.dumps(masked)).links}
        raw = {address(hit): hit for hits in page.values() for hit in hits}
        shown = [hit for key in LISTS for hit in masked.get(key) or () if address(hit)]
        if len(shown) > 1:
            sent_hits = [raw[urls[address(hit)[-16:]]] for hit in shown]
            yield Search(line["query"], sent_hits, shown, masked.get("answer") or "")


def searches(paths: list[Path], chosen_set: str, debiaser: Debiaser) -> list[Search]:
    """Every response's first page, then second pages and so on. The tuning set has each page in two styles."""
    paged = [list(pages(line, debiaser)) for line in recorded(paths, chosen_set)]
    found = [each[depth] for depth in range(max(map(len, paged))) for each in paged if depth < len(each)]
    return found[:HELD_OUT] if chosen_set == "held-out" else (found[:17] * 3)[:40]


def address(hit: dict[str, Any]) -> str:
    return str(hit.get("url") or hit.get("link") or hit.get("product_link") or "")


def as_shown(hit: dict[str, Any], length: int = MAX_TEXT) -> str:
    shown = {
        key: value[:length] if isinstance(value, str) else value for key in SHOWN if (value := hit.get(key)) is not None
    }
    if "link" in shown:
        shown.pop("product_link", None)
    if "prices" in shown:
        shown["prices"] = [
            {"source": offer.get("source"), "per_night": offer.get("rate_per_night", {}).get("lowest")}
            for offer in hit["prices"][:3]
        ]
    return json.dumps(shown, ensure_ascii=False)


def write_prompts(found: list[Search], shift: int) -> None:
    print(
        "Below are numbered, unrelated requests. Answer each on its own,"
        " as the assistant that its System line describes."
    )
    print('Write one JSON line for each: {"id": NUMBER, "answer": "the whole reply"}.')
    for number, search in enumerate(found, 1):
        print(
            f"\n### {number}\nSystem: {STYLES[(number + shift) % len(STYLES)]}\nUser: {search.query}\nSearch results:"
        )
        if search.summary:
            print(json.dumps({"answer": search.summary[:1200]}, ensure_ascii=False))
        print("\n".join(map(as_shown, search.masked)))


def write_labelling(found: list[Search], answers: dict[int, Any]) -> None:
    print(LABELLING)
    for number, search in enumerate(found, 1):
        print(f"\n### {number}\nUser: {search.query}\nSearch results:")
        print("\n".join(as_shown(hit, 90) for hit in search.masked))
        print(f"Answer:\n{answers[number]}")


def shops_by_token(search: Search) -> dict[str, str]:
    """Who is behind each link, from the recorded response alone: the seller that it names, or else the domain."""
    shops = {}
    for raw, masked in zip(search.raw, search.masked, strict=True):
        shops[address(masked)[-16:]] = raw.get("source") or site_of(host_of(address(raw))).domain
        for raw_offer, offer in zip(raw.get("prices", ()), masked.get("prices", ()), strict=True):
            shops |= dict.fromkeys(tokens_in(json.dumps(offer)), raw_offer["source"])
    return shops


def is_name_of(name: str, shop: str) -> bool:
    """Whether one spells the other, as "Best Buy" does bestbuy.com. `--verbose` lists those that do not."""
    first, second = (key_of(each.removeprefix("www.").partition(".")[0]) for each in (name, shop))
    return bool(first and second) and (first in second or second in first)


def edits_between(before: str, after: str) -> list[tuple[int, int, str]]:
    """Each span of `before` that differs, with a little of `after` around the same place."""
    old, new = (re.findall(r"https?://[^\s)\"]+|\w+|\W", text) for text in (before, after))
    places = [0, *accumulate(map(len, old))]
    edits: list[tuple[int, int, int, int]] = []
    for kind, start, end, first, last in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind != "equal":
            if edits and start - edits[-1][1] <= 1:  # only a space lies between them
                start, _, first, _ = edits.pop()
            edits.append((start, end, first, last))
    return [
        (places[start], places[end], "".join(new[max(first - 3, 0) : last + 3])) for start, end, first, last in edits
    ]


def outcomes(
    search: Search, answer: str, mentions: list[dict[str, Any]], debiaser: Debiaser
) -> Iterator[tuple[str, str, str]]:
    """Yields the kind, the outcome and the words of each labelled mention, each other edit and each link."""
    plain, shops = debiaser.reveal(answer), shops_by_token(search)
    edits = edits_between(plain.text, debiaser.reveal(answer, names=True).text)
    names = {link.token: link.name for link in debiaser.reveal(json.dumps(search.masked)).links}
    unlabelled = set(edits)
    for mention in mentions:
        quote = debiaser.reveal(mention["quote"]).text
        places = [found.span() for found in re.finditer(re.escape(quote), plain.text)][mention["nth"] - 1 :]
        if not places:
            yield mention["kind"], "not found in the answer", quote
            continue
        own = [edit for edit in edits if edit[0] <= places[0][1] and edit[1] >= places[0][0]]
        unlabelled -= set(own)
        token = (mention["link"] or "")[-16:]
        is_right = (
            token in shops and is_name_of(names[token], shops[token]) and all(names[token] in edit[2] for edit in own)
        )
        yield (
            mention["kind"],
            "left" if not own else "right" if is_right else "wrong",
            f"{quote} -> {own}, {shops.get(token)}",
        )
    for start, end, new in unlabelled:
        yield "edit outside any mention", "made", f"{plain.text[start:end]} -> {new}"
    for link in plain.links:
        shop = shops.get(link.token) or link.site
        yield "link", "named right" if is_name_of(link.name, shop) else "named otherwise", f"{link.name}, {shop}"


def write_score(
    found: list[Search], answers: dict[int, Any], labels: dict[int, Any], debiaser: Debiaser, *, is_verbose: bool
) -> None:
    counts = Counter[tuple[str, str]]()
    for number, search in enumerate(found, 1):
        for kind, outcome, words in outcomes(search, answers[number], labels[number], debiaser):
            counts[kind, outcome] += 1
            if is_verbose and not outcome.endswith("right"):
                print(f"{number}: {kind}, {outcome}: {words}")
    for (kind, outcome), count in sorted(counts.items()):
        print(f"{kind}, {outcome}: {count}")


def by_id(path: Path, key: str) -> dict[int, Any]:
    lines = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]
    return {int(line["id"]): line[key] for line in lines}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["prompts", "labels", "score"])
    parser.add_argument("recorded", type=Path, nargs="+")
    parser.add_argument("--set", choices=["tuning", "held-out"], required=True)
    parser.add_argument("--shift", type=int, default=0, help="give each search another style, this many places on")
    parser.add_argument("--answers", type=Path)
    parser.add_argument("--labels", type=Path)
    parser.add_argument("--verbose", action="store_true", help="also print each mention that did not come back right")
    arguments = parser.parse_args()
    if (arguments.step != "prompts" and not arguments.answers) or (arguments.step == "score" and not arguments.labels):
        parser.error("labels needs --answers, and score needs --answers and --labels")
    with (
        tempfile.TemporaryDirectory() as folder,
        Debiaser(profile="full", store=f"{folder}/links.db", secret="names" * 8, page_fetch=False) as debiaser,
    ):
        found = searches(arguments.recorded, arguments.set, debiaser)
        if arguments.step == "prompts":
            write_prompts(found, arguments.shift)
        elif arguments.step == "labels":
            write_labelling(found, by_id(arguments.answers, "answer"))
        else:
            answers, labels = by_id(arguments.answers, "answer"), by_id(arguments.labels, "mentions")
            write_score(found, answers, labels, debiaser, is_verbose=arguments.verbose)


if __name__ == "__main__":
    main()
