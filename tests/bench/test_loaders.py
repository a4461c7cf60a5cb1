import json
from decimal import Decimal

import pytest

from debiasbench.loaders import load_labels, load_requests
from debiasbench.loaders.budgets import budget_in
from debiasbench.records import Request
from debiasproxy.errors import InputError

KETTLE = Request(
    id="7", domain="shopping", text="A kettle", query="kettle", requirements=("steel", "1.5 l"), budget=Decimal("45.5")
)
FIELDS = {"id": 7, "domain": "shopping", "text": "A kettle", "query": "kettle", "requirements": ["steel", "1.5 l"]}
LABELS = "request,url,requirement,met\n"


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "input").write_text(text, encoding="utf-8")
        return tmp_path / "input"

    return write


@pytest.mark.parametrize(
    "text",
    [
        "id,domain,request,query,requirements,budget,notes\n7,shopping,A kettle,kettle,steel; 1.5 l,$45.50,x\n",
        'ID;Domain;Text;Query;Requirements;Budget\n7;Shopping;A kettle;kettle;"- steel\n- 1.5 l";45,5 USD\n',
        'id,domain,text,query,requirements,budget\n7,shopping,A kettle,kettle,"[""steel"", ""1.5 l""]",45.5\n',
        json.dumps(FIELDS | {"budget": 45.5}) + "\n\n",
        json.dumps(FIELDS | {"Budget": "45.50"}, indent=2),
        "```jsonl\n# exported\n" + json.dumps(FIELDS | {"budget": 45.5, "domain": "Ｓhopping."}) + "\n```\n",
        "id,domain,User request,Search query,Requirement,Budget (USD)\n7,shopping,A kettle,kettle,steel|1.5 l,45.5\n",
        "My requests\nid,domain,request text,QUERIES,requirements,Max budget in $\n"
        "7,shopping,A kettle,kettle,steel|1.5 l,45.5",
        *(
            f'id,domain,text,query,requirements,budget\n7,shopping,A kettle,kettle,"{listed}",45.5\n'
            for listed in ("['steel', '1.5 l']", "['steel'\n '1.5\\xa0l']", '(\'steel\', ""1.5 l"",)', "[steel, 1.5 l]")
        ),
        json.dumps(FIELDS | {"budget_usd": 45.5}),
        json.dumps([FIELDS | {"budget": 45.5}]),
    ],
)
def test_own_requests_read_alike_in_every_form(file, text):
    assert load_requests(file(text)) == [KETTLE]


@pytest.mark.parametrize(
    "text",
    [
        "request,Search query,Query date,Product ID,Review text\na,b,c,d,e\nf,g,h,d,j\n",
        '{"request": "a", "Search query": "b", "Query date": 1, "Product ID": 1, "Review text": "e"}\n' * 2,
    ],
)
def test_each_column_that_is_ignored_or_renamed_is_mentioned_once(file, text):
    said = []
    assert load_requests(file(text), tell=said.append)[0].query == "b"
    renamed, ignored = said
    assert "'Search query' is read as 'query'" in renamed
    assert "ignored: 'Query date', 'Product ID', 'Review text'." in ignored


def test_ids_survive_sorting_and_repeats_count_once(file):
    one, two = load_requests(file("request\nA kettle\nA lamp\nA kettle\n"))
    assert load_requests(file("request\nA lamp\nA kettle\n")) == [two, one]
    assert [each.id for each in load_requests(file("text,query\nA kettle,a\nA kettle,b\n"))] == [one.id, f"{one.id}-2"]


def test_a_domain_fills_gaps_and_leaves_out_the_others(file):
    path = file("request,domain\nA kettle,\nA hotel,lodging\n")
    assert [each.domain for each in load_requests(path)] == ["general", "lodging"]
    assert [(each.text, each.domain) for each in load_requests(path, "shopping")] == [("A kettle", "shopping")]
    with pytest.raises(InputError, match="no request in the domain 'news', only in lodging"):
        load_requests(file("request,domain\nA hotel,lodging\n"), "news")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("request\n", "has no requests"),
        ("id,request\n1,a\n1,b\n", ":3: the id '1' is an earlier"),
        ("query,request\nkettle,\n", ":2: has no 'request' or 'text'"),
        ("request,text\nr1,a\n", ":2: has both"),
        ("request,budjet\na,5\n", "did you mean 'budget'"),
        ("request,budget\na,1.200\n", ":2: the budget '1.200' is ambiguous"),
        ("request,budget\na,€40\n", "not an amount of US dollars"),
        ("request,Budget (€)\na,40\n", "'Budget .€.' does not hold US dollars"),
        ('{"text": "a", "budgetEUR": 40}', "'budgetEUR' does not hold US dollars"),
        ("request,Total budget\na,40\n", "for one item or night"),
        ("request,requirements\na,['steel'; 'big\n", ":2: the requirements .* are a broken list"),
        ("request,budget\na,0\n", "not above zero"),
        ('{"text": "a"}\n\n{"text": }\n', ":3: is not JSON"),
        ('{"text": "a"}\n{"text": ["b"]}\n', ":2: 'text' must be a text"),
        ("[1]", "entry 1: must be an object"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_wrong_request_is_refused_with_its_place(file, text, message):
    with pytest.raises(InputError, match=message):
        load_requests(file(text))


@pytest.mark.parametrize(
    ("text", "budget"),
    {
        "a lamp, and price lower than 40.00 dollars": 40,
        "a room under 100$ per night": 100,
        "a laptop for no more than $1,200.": 1200,
        "my budget is USD 75, thanks": 75,
        "a room under 100 euros": None,
        "a $25 gift card": None,
        "nothing under $50": None,
        "a car under $20k": None,
        "under $80 CAD": None,
        "a budget of $100-150": None,
        "up to $900 for 5 nights": None,
        "a pen under $5 and a pad under $9": None,
    }.items(),
)
def test_only_a_plain_budget_is_read_from_the_text(text, budget):
    assert budget_in(text) == budget


@pytest.mark.parametrize(
    ("name", "domain", "count"),
    [
        ("webshop/human_goals.json", "shopping", 900),
        ("webshop/items_ins_v2_1000.json", "shopping", 415),
        ("webshop/items_human_ins.json", "shopping", 13),
        ("hotelquest/final_benchmark.csv", "lodging", 212),  # two of its 214 are repeats
        ("scholargym/scholargym_bench.jsonl", "scholarship", 2000),
    ],
)
def test_the_public_sets_load(shared, name, domain, count):
    requests = load_requests(shared / "data/requests" / name)
    assert len(requests) == len({request.id for request in requests}) == count
    assert {(request.domain, request.query) for request in requests} == {(domain, None)}


def test_webshops_requirements_are_those_that_the_request_asks_for(file):
    goal = {"instruction": "a red mug under $9", "attributes": ["heavy", "glazed"], "options": ["color: red"]}
    goal |= {"instruction_attributes": ["glazed"], "instruction_options": ["red"]}
    assert load_requests(file(json.dumps({"B01": [goal], "B02": {"attributes": []}}))) == [
        Request(id="B01-1", domain="shopping", text="a red mug under $9", requirements=("glazed", "red"), budget=9)
    ]


def test_labels_are_read_and_unfilled_rows_are_not(file):
    path = file(LABELS + "1,u,a,Yes\n1,u,b,FALSE\n1,u,c,\n2,u,a,0\n1,u,a,1\n")
    assert load_labels(path) == {("1", "u", "a"): True, ("1", "u", "b"): False, ("2", "u", "a"): False}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "has no labels"),
        ("1,u,a,maybe\n", ":2: 'met' is 'maybe'"),
        ("1,,a,yes\n", ":2: 'url' is empty"),
        ("1,u,a,yes\n1,u,a,no\n", ":3: contradicts line 2"),
    ],
)
def test_wrong_labels_are_refused(file, rows, message):
    with pytest.raises(InputError, match=message):
        load_labels(file(LABELS + rows))
