"""A link's name in each store, in exports, and in what earlier releases left."""

import json

import pytest
from devices.builders import KETTLE_URL, hit
from store.insides import FORMATS, TOKEN, Inside, ask_redis, opened, sample_store

from debiasproxy import Debiaser
from debiasproxy.store.targets import pack, unpack

SAMPLE_LINK = "/r/i6vn5drca5b3wq5f"
NAMED = "Kettlery & Söhne"


def debiaser_on(location):
    return Debiaser(store=str(location), profile="mask", page_fetch=False)


def named(location, link=SAMPLE_LINK):
    with debiaser_on(location) as debiaser:
        return [(each.url, each.name) for each in debiaser.reveal(link).links]


def assert_opens_and_learns(location, name):
    assert named(location) == [(KETTLE_URL, name)]
    with debiaser_on(location) as debiaser:
        assert debiaser.mask([hit()]).results[0]["url"].endswith(SAMPLE_LINK)
    assert named(location) == [(KETTLE_URL, NAMED if name == NAMED else "Kettlery")]
    assert Inside(location).days_left(SAMPLE_LINK[3:]) is None


@pytest.mark.parametrize(("version", "name"), [(1, "kettlery.example"), (2, "kettlery.example"), (3, NAMED)])
def test_a_file_of_each_format_opens_and_its_links_get_names(tmp_path, version, name):
    path = sample_store(tmp_path, version)
    assert_opens_and_learns(path, name)
    assert Inside(path).sql("PRAGMA user_version") == (3,)


@pytest.mark.parametrize("scripts", ["+eval", "-eval"])
@pytest.mark.parametrize(("version", "name"), [(1, "kettlery.example"), (2, NAMED)])
def test_a_redis_of_each_format_opens_and_its_links_get_names(start_redis, version, name, scripts):
    url = start_redis().url
    for key, value in json.loads((FORMATS / f"links-redis-{version}.json").read_text()).items():
        ask_redis(url, "SET", key, value)
    ask_redis(url, "ACL", "SETUSER", "default", scripts, scripts + "sha")
    assert_opens_and_learns(url, name)
    assert ask_redis(url, "GET", "debiasproxy:format") == b"2"


def test_an_import_adds_names_and_an_export_keeps_them(store_location, command, tmp_path):
    for version, name in (1, "kettlery.example"), (2, NAMED), (1, NAMED):
        sample = FORMATS / f"links-export-{version}.jsonl"
        assert command("links", "import", sample, "--store", store_location).status == 0
        assert named(store_location) == [(KETTLE_URL, name)]
    exported = command("links", "export", "--store", store_location).stdout
    assert command("links", "import", "--store", tmp_path / "copy.db", stdin=exported).status == 0
    assert named(tmp_path / "copy.db") == [(KETTLE_URL, NAMED)]


async def test_a_link_keeps_its_first_name_whichever_replica_saves_it(store_location):
    async with opened(store_location) as one, opened(store_location) as other:
        for store, name in (one, ""), (other, "Kettlery"), (one, ""), (one, "Renamed"):
            await store.save({TOKEN: pack(KETTLE_URL, name)})
        assert unpack((await other.lookup([TOKEN]))[TOKEN]) == (KETTLE_URL, "Kettlery")
    assert Inside(store_location).days_left() > 89
    assert named(store_location, f"/r/{TOKEN}") == [(KETTLE_URL, "Kettlery")]


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://www.bhphotovideo.com/c/1", "B&H Photo Video"),
        ("https://www.booking.com/hotel/mt/a.html", "Booking.com"),
        ("https://web.archive.org/web/2020/https://www.bestbuy.com/k", "Best Buy"),
        ("https://www.google.com/travel/clk?pc=1", ""),
        ("\x1fodd\x1faddress", ""),
    ],
)
async def test_a_link_without_a_name_gets_one_from_its_address(tmp_path, url, name):
    async with opened(tmp_path / "links.db") as store:
        await store.save({TOKEN: pack(url, "")})
    assert named(tmp_path / "links.db", f"/r/{TOKEN}") == [(url, name)]
