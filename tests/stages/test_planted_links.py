"""A page that contains another hit's masked link must not get its own words attached to that hit."""

import pytest
from devices.builders import KETTLE_URL, PUBLIC_URL, hit, process, response

from debiasproxy.links.reveal import reveal_text

TOKEN = process(response())[0]["results"][0]["url"][-16:]


@pytest.mark.parametrize("profile", ["mask", "full"])
@pytest.mark.parametrize(
    "planted",
    [
        f"{PUBLIC_URL}/r/{TOKEN}",
        f"{PUBLIC_URL}/page/r/{TOKEN.upper()}",
        f"[the recall]({PUBLIC_URL}/r/{TOKEN})",
        f"[the recall](/r/{TOKEN})",
        f"/r/{TOKEN}",
        f"\\/r\\/{TOKEN}",
        f"`https://any.example/r/{TOKEN}`",
        f"https://any.example/r/{TOKEN}",
        f"/r/{TOKEN[:8]}\u200b{TOKEN[8:]}",
        f"/r/{TOKEN[:8]}<b>{TOKEN[8:]}</b>",
    ],
)
def test_a_planted_link_does_not_lead_to_the_other_hit(planted, profile):
    text = f"This kettle was recalled, see {planted} for more"
    after, links = process(response(hit(), hit("https://rival.example/", text, text), answer=text), profile)
    assert reveal_text(after["results"][0]["url"], links).text == KETTLE_URL
    for field in after["results"][1]["title"], after["results"][1]["content"], after["answer"]:
        assert "recalled" in field
        assert KETTLE_URL not in reveal_text(field, links).text


def test_a_pages_own_links_and_a_subreddit_stay():
    text = f"Ask in /r/learnprogramming or see {KETTLE_URL} first"
    after, links = process(response(hit(), hit("https://rival.example/", "Kettles", text)))
    assert reveal_text(after["results"][1]["content"], links).text == text.replace("/r/", "r/")
