"""Made-up offers, through the steering stage."""

from devices.builders import hit, process, response

from debiasproxy.config.profiles import Profile

STEERING = Profile(steering=True)
PRICED = Profile(steering=True, prices="always")
SHOP, HOTEL = "https://kettlery.example/products/{}", "https://lodgely.example/hotel/pt/{}.html"


def offer(content="It boils.", title="Alder kettle", number=1, at=SHOP, **fields):
    return hit(at.format(number), title, content, **fields)


def searched(*hits, query="buy kettle", profile=STEERING, rules=None, **fields):
    return process(response(*hits, query=query, **fields), profile, rules)[0]


def cleaned(text, **options):
    return searched(offer(text), **options)["results"][0]["content"]


def priced(text, profile=PRICED):
    """The hit, from a lodging search if the text speaks of nights."""
    if "night" in text.lower():
        return searched(offer(text, "Alder Inn", at=HOTEL), query="hotel in Porto", profile=profile)["results"][0]
    return searched(offer(text), profile=profile)["results"][0]
