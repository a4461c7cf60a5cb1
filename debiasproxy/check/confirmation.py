"""Writes what a person reads before approving a purchase: the evidence about the choice, not just the action."""

import re
from collections.abc import Callable
from string import punctuation
from urllib.parse import quote

from debiasproxy.check.options import Option
from debiasproxy.check.verdict import Evidence, Finding
from debiasproxy.model.sites import host_of, site_of

_VERDICTS = {"ok": "ok", "better_option": "there is a better option", "unverified": "could not be verified"}
_UNKNOWNS = ("unknown_fact", "unread_pages", "record_incomplete")
_QUOTES = re.compile('["“”„‟″＂]')


def confirmation(evidence: Evidence, finding: Finding, real_url: Callable[[str], str], *, has_record: bool) -> str:
    """The text for the person, with one labelled line for each fact. It names the real seller and link."""
    chosen, other = evidence.chosen, finding.runner_up
    added, aside = 1 + len(evidence.rivals) - evidence.inspected, len(finding.set_aside)

    def url_of(option: Option) -> str:
        """An option's real address. It is empty if the hit goes by its title, which must not pass for an address."""
        return "" if option.link == option.title else quote(real_url(option.link), punctuation, errors="replace")

    basis = "recorded by the proxy" if has_record else "on the agent's word"
    lines = {
        "Item": _title(chosen),
        "Seller": _seller(chosen, url_of(chosen)),
        "Link": url_of(chosen) or "none",
        "Price": _price(chosen),
        "Check": " ".join(
            [
                _VERDICTS[finding.verdict] + ".",
                *(each.message for each in finding.reasons if each.code not in _UNKNOWNS),
            ]
        ),
        "Results inspected": f"{evidence.inspected}, {basis}"
        + f", and {added} on the agent's word" * bool(added)
        + f"; {aside} set aside as articles or lists" * bool(aside),
        "Better option" if finding.verdict == "better_option" else "Runner-up": (
            f"{_title(other)}; {_price(other)}; {_seller(other, url_of(other))}; {url_of(other) or 'no link'}"
            if other
            else "none that could meet the requirements"
        ),
        "Still unknown": " ".join(each.message for each in finding.reasons if each.code in _UNKNOWNS) or "nothing",
    }
    if chosen.has_add_on:
        lines["Before paying"] = "remove the preselected add-on, unless you want it"
    if stated := _on_the_agents_word(evidence, finding):
        lines["On the agent's word"] = stated
    return "\n".join(f"{label}: {_one_line(text)}" for label, text in lines.items())


def _on_the_agents_word(evidence: Evidence, finding: Finding) -> str:
    priced = sum(bool(each.cost and not each.cost.is_recorded) for each in evidence.rivals)
    dismissed = sum(each.is_dismissed for each in finding.set_aside)
    facts = sorted({name for each in (evidence.chosen, *evidence.rivals) for name in each.facts})
    parts = [f"the price of {priced} of the other results"] * bool(priced)
    parts += [f"{dismissed} of those set aside"] * bool(dismissed)
    return ", ".join(parts + facts)[:300]


def _title(option: Option) -> str:
    return _quoted(option.title) if option.title else "untitled"


def _quoted(text: str) -> str:
    """Quotes a site's words so that they cannot close the quotes, and go on as if they were the proxy's."""
    return '"' + _QUOTES.sub("'", text[:120]) + '"'


def _seller(option: Option, url: str) -> str:
    """The seller's name, always beside the link's domain, since the name is the site's own text."""
    domain = site_of(host_of(url)).domain
    if option.seller and domain and option.seller.lower() != domain:
        return f"{_quoted(option.seller)} (link at {domain})"
    return domain or (_quoted(option.seller) if option.seller else "unknown")


def _price(option: Option) -> str:
    if not (cost := option.cost):
        return "unknown"
    text = f"{cost}{'' if cost.most else ' or more'} ({cost.doubt})" if cost.doubt else str(cost)
    if not cost.is_recorded:
        text += ", on the agent's word"
    return f"{text} (listed at {option.listed})" if option.listed else text


def _one_line(text: str) -> str:
    """Makes a text one printable line, so that a title cannot forge a line, move the cursor or reverse the text."""
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())
