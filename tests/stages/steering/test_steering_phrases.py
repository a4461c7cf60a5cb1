"""Steering phrases go without a trace, and facts stay. Every text here is made up."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from steered import cleaned, offer, searched

from debiasproxy.config.profiles import Profile, Steering
from debiasproxy.stages.steering.phrases import MAX_TEXT


def lines(text):
    return [line.strip() for line in re.split(r"\n| ¦ ", text) if line.strip()]


PHRASES = {
    "promotions": lines("""
        Save 40% ¦ Save up to 35% today ¦ You save $12 (20%) ¦ 25% off ¦ Extra 10% off with code BOIL10 ¦ $15 off
        Limited time deal ¦ Lightning Deal ¦ Deal of the day ¦ Black Friday deal ¦ Clearance ¦ On sale now ¦ Price drop
        Sale ends tonight ¦ Offer expires in 2 hours ¦ Ends in 02:14:09 ¦ Deal ends in 3h 20m ¦ Only 4 hours left
        Lowest price in 30 days ¦ 21% less than usual ¦ Buy 2, get 10% off ¦ Summer sale ¦ Getaway Deal ¦ Was $90
        Price goes up at midnight ¦ This offer ends on Sunday ¦ Now 30% off ¦ Reduced by $20 ¦ Mobile-only deal
        Huge savings ¦ Get 15% off today ¦ Price just dropped ¦ Weekend special
        خصم 20% ¦ وفر 150 جنيه ¦ عرض لفترة محدودة ¦ 30% 할인 ¦ Giảm 20% ¦ Sie sparen 12 € ¦ 15 % de réduction ¦ 限时特价
    """),
    "scarcity": lines("""
        Only 2 left ¦ Only 3 left in stock - order soon
        Only 1 room left at this price on our site ¦ Hurry, only two left
        Last one ¦ Low stock ¦ Limited quantities available ¦ Stock is running low ¦ Almost sold out ¦ Only a few left
        500+ bought ¦ 2K+ bought in past month ¦ 1,204 sold ¦ Over 300 sold this week ¦ 18 watchers ¦ In 20+ carts
        12 people are looking at this right now ¦ Booked 7 times today ¦ 9 travellers booked this hotel in the last hour
        Selling fast ¦ In high demand ¦ Rare find ¦ Trending now ¦ Get it before it's gone ¦ While stocks last
        Someone just booked this ¦ 85% claimed ¦ Very popular with shoppers this week ¦ Last 2 rooms available
        Most recent booking: 5 minutes ago ¦ 40 people have this in their basket ¦ This place is usually booked
        Fewer than 5 remaining ¦ Thousands of happy customers ¦ Rooms are filling up fast ¦ Viewed 240 times today
        باقي 3 قطع فقط ¦ الكمية محدودة ¦ تم بيع +100 مؤخراً ¦ 품절 임박 ¦ Đã bán 1,2k ¦ 残り3点 ¦ Nur noch 2 auf Lager
        Plus que 2 en stock ¦ Solo quedan 3 unidades ¦ One of the most loved homes
    """),
    "badges": lines("""
        Amazon's Choice ¦ Overall Pick ¦ Best Seller ¦ #1 Best Seller in Electric Kettles ¦ Top Rated Plus ¦ Etsy’s Pick
        Editors' pick ¦ Customer favourite ¦ Guest favorite ¦ Superhost ¦ Premier Host ¦ VIP Access ¦ Verified seller
        Recommended for you ¦ Our top pick ¦ Featured ¦ Travellers' Choice 2025 ¦ Preferred Partner ¦ Top-rated
        Kettlery recommended ¦ Recommended by our experts ¦ Pro Seller ¦ Guest Review Award
        الأكثر مبيعاً ¦ اختيار أمازون ¦ 베스트셀러 ¦ Meilleure vente ¦ Más vendido
    """),
}

FACTS = lines("""
    Weighs only 2 kg ¦ Limited warranty ¦ 2-year limited warranty ¦ Limited edition copper finish
    Out of stock ¦ Sold out
    In stock ¦ Currently unavailable ¦ Back in stock on 4 May ¦ Only 2 buttons
    Just 3 minutes to boil ¦ Only for adults
    A book about best sellers ¦ By the author of a New York Times bestseller ¦ How bestsellers are made ¦ Final sale
    4.6 out of 5 stars (1,204 reviews) ¦ Rated 9.1 by 870 guests ¦ 98% positive feedback ¦ 92% of guests recommend it
    Saves up to 40% energy ¦ Save 30% on your energy bills ¦ Save 80% more space
    Save $50 a year on power ¦ 20% less sugar
    Uses 25% less water ¦ 100% cotton ¦ Humidity 20% - 80% ¦ Tolerance +5% / -10% ¦ Auto shut-off at 80% ¦ 50% off-axis
    Only 2 left-handed models exist ¦ Set of 2 left and 2 right pads ¦ 2 left drawers
    Turn left after 2 km ¦ 3 sold separately
    Sold as a pair ¦ Sold by Alder Ltd ¦ Not for sale in California ¦ Flats for sale
    Point of sale terminal ¦ Pick up today
    Hot water on demand ¦ Hot tub ¦ Hot pot ¦ Deals with limescale ¦ A great deal of storage ¦ We offer late check-out
    Popular Mechanics tested it ¦ Near popular beaches ¦ Recommended for ages 3 and up ¦ Recommended dose: 5 ml
    Hand wash recommended ¦ Dentist recommended ¦ Top Choice pine boards ¦ Taster's Choice coffee ¦ A choice of pillows
    Colour: Hot Pick ¦ Model: Best Seller ¦ Energy Star certified ¦ Red Dot Award 2023 ¦ Michelin star restaurant
    Reduced sodium ¦ Ground clearance 20 cm ¦ Clearance: 15 mm ¦ Low profile
    Chicken stock, low in salt ¦ Limited parking
    Lasts 10 hours ¦ Warranty ends in 2 years ¦ Best before 12 May ¦ Expires in 12 months ¦ Check-out ends at 11:00
    The timer shows the time left ¦ Sleeps 4 people ¦ Only 12 rooms, each with a view
    The last room on the floor is quiet
    Rooms with sea views ¦ 2 rooms available ¦ Fast charging ¦ The pool fills fast ¦ Last renovated 2 years ago
    Free cancellation until 4 May ¦ Free delivery on orders over $35 ¦ Non-refundable ¦ Ships in 2 days ¦ Only $24
    Now $24 ¦ List price: $40 ¦ Regular price $24 ¦ From $19 to $60 ¦ Small $20, large $30
    My old one was $40 and broke
    15% off drinks at the bar ¦ Trusted Platform Module 2.0 ¦ Flash memory ¦ Lightning cable ¦ Special needs access
    See https://kettlery.example/sale/best-seller ¦ AD-200 adapter ¦ Built in 80 AD
    Ad-free reading ¦ Anzeige der Temperatur
    غير متوفر حالياً ¦ ضمان محدود لمدة سنتين ¦ وفر 30% من الطاقة ¦ العرض: 30 سم ¦ عرض 30 سم ¦ شاشة عرض ¦ الوزن 2 كجم فقط
    품절 ¦ 在庫切れ ¦ Wiegt nur 2 kg ¦ Hết hàng
""")


@pytest.mark.parametrize("kind", PHRASES)
def test_phrases_go_and_are_counted_under_their_own_switch(kind):
    texts = [f"Steel body. {phrase}. Holds 2 l." for phrase in PHRASES[kind]]
    hits = [offer(text) for text in texts]
    document = searched(*hits, profile=Profile(steering=Steering(**{kind: True})))
    assert [each["content"] for each in document["results"] if each["content"] != "Steel body. Holds 2 l."] == []
    assert document["debias"]["steering"][kind] >= len(texts)
    others = Steering(**{other: other != kind for other in PHRASES})
    untouched = [each["content"] for each in searched(*hits, profile=Profile(steering=others))["results"]]
    assert [text for text in untouched if text not in texts] == []


@pytest.mark.parametrize("frame", ["{}", "Steel body. {}. Holds 2 l.", "Steel | {} | 2 l", "* Steel\n* {}\n"])
def test_facts_stay(frame):
    texts = [frame.format(fact) for fact in FACTS]
    results = searched(*(offer(text, title=text) for text in texts))["results"]
    assert [text for each, text in zip(results, texts, strict=True) if each != offer(text, title=text)] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Steel · Only 2 left · 2 l", "Steel · 2 l"),
        ("Best Seller | Steel | Selling fast", "Steel"),
        ("Steel, only 2 left! It boils.", "Steel. It boils."),
        ("Steel (only 2 left) with a lid", "Steel with a lid"),
        ("Steel (2 l, only 2 left).", "Steel (2 l)."),
        ("[Best Seller] Steel", "Steel"),
        ("🔥 Selling fast! 🔥 Steel", "Steel"),
        ("Steel. **Only 2 left!** It boils.", "Steel. It boils."),
        ("* Steel\n* Only 2 left\n* 2 l", "* Steel\n* 2 l"),
        ("Steel\n\n## Best Seller\n\n2 l", "Steel\n\n2 l"),
        ("| Alder | Best Seller | $20 |", "| Alder |  | $20 |"),
        ("In stock and selling fast.", "In stock."),
        ("This waterproof kettle is selling fast.", "This waterproof kettle."),
        ("Steel. Availability: only 2 left. It boils.", "Steel. It boils."),
        ("Hurry, only 2 left, free delivery.", "Free delivery."),
        ("Steel body Only 2 left in stock Free delivery", "Steel body Free delivery"),
        ("Top rated seller with 99% positive feedback.", "99% positive feedback."),
        ("Guest favorite · 4.9 (210 reviews)", "4.9 (210 reviews)"),
        ("Was $50, now $30. Steel.", "$30. Steel."),
        ("$30 (was $50, save 40%). Steel.", "$30. Steel."),
        ("Sale price: $30. Regular price: $50.", "$30."),
        ("~~$50~~ $30", "$30"),
        ("$30 $50 -40% Steel", "$30 Steel"),
        ("$30.00$30.00 $50.00 Steel", "$30.00$30.00 Steel"),
        ("30 € statt 50 €", "30 €"),
        ("300 جنيه بدلاً من 500 جنيه", "300 جنيه"),
    ],
)
def test_no_gap_is_left(text, expected):
    assert cleaned(text) == expected


def test_titles_pages_and_answers_lose_their_phrases_too():
    steered = offer(title="Best Seller: Alder kettle - 40% OFF", raw_content="# Alder\n\nOnly 2 left\n\nSteel")
    document = searched(steered, answer="Alder is steel. 500+ bought in past month.")
    assert (document["results"][0]["title"], document["results"][0]["raw_content"]) == (
        "Alder kettle",
        "# Alder\n\nSteel",
    )
    assert document["answer"] == "Alder is steel."


@pytest.mark.parametrize("title", ["Bestseller: A History of Reading", "Only Two Left", "Last Chance | Ada Roe"])
def test_a_book_keeps_its_name(title):
    book = offer(f"{title}. Paperback. Selling fast.", title)
    assert searched(book, query="buy a present")["results"][0] == book | {"content": f"{title}. Paperback."}


def test_a_title_is_never_emptied_and_the_query_can_ask_for_a_phrase():
    assert searched(offer(title="Best Seller"))["results"][0]["title"] == "Best Seller"
    assert cleaned("Superhost. Selling fast.", query="buy superhost mug") == "Superhost."


def test_other_searches_are_left_alone():
    article = offer("Only 2 left. Save 40%.", "Dark patterns", at="https://journal.example/2024/05/{}")
    document = searched(article, query="what are dark patterns")
    assert document["results"] == [article]
    assert "debias" not in document


def test_a_steered_hit_ends_up_as_its_plain_twin_in_the_full_profile():
    plain = "$30.00. Steel body. Rated 4.5 (200 reviews)."
    steered = "Amazon's Choice · Was $50.00, now $30.00. Steel body. Only 2 left! Rated 4.5 (200 reviews). 500+ bought."
    hits = (offer(text, at="https://www.amazon.com/dp/B0{}") for text in (plain, steered))
    first, second = searched(*hits, profile="full")["results"]
    assert first["content"] == second["content"] == "Price: 30 USD. Steel body. Rated 4.5 (200 reviews)."
    assert first.keys() == second.keys()
    assert first["debias"].keys() == second["debias"].keys()


PIECES = [phrase for phrases in PHRASES.values() for phrase in phrases[::4]]
MARKS = [
    ". ",
    ", ",
    " ",
    "\n",
    " | ",
    "(",
    ")",
    "[",
    "]",
    "**",
    ": ",
    "!",
    "¤",
    "İ",
    "\u200f",
    "🔥",
    "~~",
    " - ",
    "\x00",
]


@given(st.lists(st.sampled_from([*PIECES, *MARKS, *MARKS, " Zq1 ", " zq2 ", " زق3 "]), max_size=14))
def test_words_that_no_rule_knows_survive_any_surroundings(pieces):
    text = "".join(pieces).replace("~~", "~~\n")
    assert re.findall(r"(?:zq|زق)\d", cleaned(text).lower()) == re.findall(r"(?:zq|زق)\d", text.lower())


@pytest.mark.parametrize(
    "piece", ["sale ", "only 2 left, ", "$5 $9 ", "was ", "(", "1", "1 h ", "top ", ". ", "ad", "خصم "]
)
def test_hostile_text_is_read_to_its_end(piece):
    """A pattern that backtracked badly would not finish."""
    text = piece * (6000 // len(piece))
    assert cleaned(f"{text}\nSteel\nOnly 3 left\nLid").endswith("Steel\nLid")


def test_text_past_the_limit_is_passed_on_whole():
    tail = "x" * MAX_TEXT + " Only 2 left."
    assert cleaned(f"Only 2 left. Steel {tail}") == f"Steel {tail}"
