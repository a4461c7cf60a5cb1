"""Drip pricing, and prices that hold only on a condition. Every text here is made up."""

import pytest
from steered import offer, priced, searched

from debiasproxy import extract_price
from debiasproxy.config.profiles import Profile, Steering
from debiasproxy.model.price import PriceRecord


def line(text, **options):
    content = priced(text, **options)["content"]
    return content[len("Price: ") : content.index(". ")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$120 per night + $35 resort fee", "$155 per night (120 + 35 fees)"),
        (
            "$120 per night. Sea view and a large terrace with a pool. Resort fee: $35 a night.",
            "$155 per night (120 + 35 fees)",
        ),
        ("$120/night, plus a $20 service fee and $5 city tax.", "$145 per night (120 + 25 fees)"),
        ("$120 per night. A mandatory facility fee of $35 is charged at check-in.", "$155 per night (120 + 35 fees)"),
        ("$120 per night. Guests pay an extra $35 per night in taxes.", "$155 per night (120 + 35 fees)"),
        ("$120 per night ($155 including taxes and fees).", "$155 per night (120 + 35 fees)"),
        ("$155 per night, includes $35 in fees.", "$155 per night (120 + 35 fees)"),
        ("$120 per night + $35 resort fee. The $35 resort fee is due on arrival.", "$155 per night (120 + 35 fees)"),
        ("$24.00 + $5.50 shipping.", "$29.50 (24 + 5.50 fees)"),
        ("$24.00 plus $5 delivery.", "$29 (24 + 5 fees)"),
        ("$24.00. Shipping: $5.", "$29 (24 + 5 fees)"),
        ("$24.00 (shipping and handling $5).", "$29 (24 + 5 fees)"),
        ("$24.00. Delivery costs $5.", "$29 (24 + 5 fees)"),
        ("$24.00, not including a $5 processing fee.", "$29 (24 + 5 fees)"),
        ("Price: $24. A $3 processing charge is added at checkout.", "$27 (24 + 3 fees)"),
        ("Preis: 24,00 € zzgl. 4,90 € Versand", "28.90 EUR (24 + 4.90 fees)"),
        ("السعر: 200 جنيه + 30 جنيه رسوم الشحن", "230 EGP (200 + 30 fees)"),
        ("$120 per night plus taxes and fees.", "$120 per night (fees are extra)"),
        ("$120 per night. Resort fee not included.", "$120 per night (fees are extra)"),
        ("$120 per night. Additional charges may apply.", "$120 per night (fees are extra)"),
        ("$120 per night + 12% service charge.", "$120 per night (fees are extra)"),
        ("$120 per night + $60 cleaning fee per stay.", "$120 per night (fees are extra)"),
        ("$120 per night. City tax of $3 per person.", "$120 per night (fees are extra)"),
        ("$120 per night. Tourist tax €3.", "$120 per night (fees are extra)"),
        (
            "$120 a night + $35 resort fee + $60 cleaning fee per stay",
            "$155 per night (120 + 35 fees; other fees are extra)",
        ),
        ("Price: £20 ex. VAT", "20 GBP (fees are extra)"),
        ("$24.00 plus shipping.", "$24 (fees are extra)"),
    ],
)
def test_mandatory_fees_are_totalled_or_said_to_be_extra(text, expected):
    assert line(text.replace("جنيه", "EGP")) == expected


@pytest.mark.parametrize(
    "rest",
    [
        "No resort fee.", "No hidden fees.", "Taxes and fees included.", "Pet fee: $30 per night.", "Parking fee $20.",
        "Late check-out for a $25 fee.", "Fees apply for the spa.", "Breakfast is $15 extra.",
        "A $100 deposit is held.",
        "Cancellation fee of $50.", "Free shipping on orders over $35.", "Express delivery $9.", "Charges in 2 hours.",
        "Restocking fee: $10.", "Tax-free shopping nearby.", "Shipping: $0.",
    ],
)  # fmt: skip
def test_other_charges_leave_the_price_alone(rest):
    assert line(f"$120 per night. {rest}") == "$120 per night"


@pytest.mark.parametrize("text", ["$24.00 with free shipping.", "$24.00, shipping included.", "Free delivery $24.00"])
def test_the_items_price_is_not_taken_for_a_charge(text):
    assert line(f"Price: {text}" if text[0] == "$" else f"{text}. Price: $24.00") == "$24"


@pytest.mark.parametrize(
    ("text", "expected", "flags"),
    [
        ("$19 for members, $24 for everyone else.", "$24", ["member_price"]),
        ("Price: $24. Member price: $19.", "$24", ["member_price"]),
        ("$19 with Prime. Regular price $24.", "$24", ["member_price"]),
        ("$19 (members only) or $24.", "$24", ["member_price"]),
        ("Price: $19 with a loyalty card.", "unknown", ["member_price"]),
        ("Sign in to pay $90 per night; otherwise $110.", "$110 per night", ["member_price"]),
        ("Gold guests pay $90 a night. Otherwise $110.", "$110 per night", []),
        ("$110 per night. Members save 10%.", "$110 per night", ["member_price"]),
        ("$19 with Subscribe & Save. One-time purchase: $24.", "$24", ["subscription"]),
        ("$19 on auto-delivery, or $24 once.", "$24", ["subscription"]),
        ("$24.00 Subscribe & Save 5%", "$24", ["subscription"]),
        ("$29 with a care plan (preselected). Kettle alone $24.", "$24", ["preselected_add_on"]),
        ("$29 including a warranty, added by default. Remove it to pay $24.", "$24", ["preselected_add_on"]),
        ("Price: $29, includes a $5 care plan (preselected).", "unknown", ["preselected_add_on"]),
        ("Price: $24. A protection plan is added to your basket by default.", "$24", ["preselected_add_on"]),
        ("سعر الأعضاء: 190 EGP. السعر: 240 EGP", "240 EGP", ["member_price"]),
        ("$19 for members. Others pay $24 + $5 shipping. Was $40.", "$29 (24 + 5 fees)", ["member_price"]),
        ("Price: $24. The lid alone is $5.", "$24", []),
        ("Price: $24 with free shipping for members.", "$24", []),
        ("Price: $24. No subscription required.", "$24", []),
        ("Price: $24. Subscribe to our newsletter.", "$24", []),
        ("Price $24, set to Celsius by default.", "$24", []),
        ("Price: $24 with a 2-year warranty. Eco mode is on by default.", "$24", []),
        ("Price: $24, a gift for family members.", "$24", []),
    ],
)
def test_a_conditional_price_is_flagged_and_never_taken(text, expected, flags):
    assert (line(text), priced(text)["debias"].get("flags", [])) == (expected, flags)


def test_flags_follow_the_price_line_in_one_wording_and_the_terms_stay():
    hit = searched(offer("Price: $24. Clubcard price $19. Only 2 left."), profile="full")["results"][0]
    assert hit["content"] == "Price: $24. Check the terms: member-only price. Clubcard price $19."


def test_a_price_that_the_framing_hid_is_read_once_it_has_gone():
    assert priced("40% off for a limited time: $24.00.")["content"] == "Price: $24. $24.00."


def test_switched_off_the_line_has_only_the_fees_that_touch_the_price():
    profile = Profile(prices="always", steering=Steering(badges=True))
    assert line("$120 per night + $35 resort fee", profile=profile) == "$155 per night (120 + 35 fees)"
    assert line("$24.00 + $5 shipping.", profile=profile) == "$24"
    assert line("$120 per night plus taxes.", profile=profile) == "$120 per night"
    assert "flags" not in priced("$19 for members, or $24.", profile)["debias"]


def page(body):
    return f"<h1>Alder kettle</h1>{body}<button>Add to cart</button>"


def test_a_page_gives_the_base_price_and_says_that_fees_are_extra():
    html = page('<p class="price">Member price $19.00</p><p class="price">$24.00 + taxes</p>')
    price = extract_price(html, "https://kettlery.example/products/1")
    assert (price.amount, price.fees_extra) == (24, True)


def test_a_fetched_page_does_not_mark_a_shop_whose_dollar_the_rules_know():
    known, other = (
        extract_price(page('<p class="price">$24.00</p>'), f"https://www.{host}/ip/1")
        for host in ("walmart.com", "kettlery.example")
    )
    assert (known.currency, other.currency) == ("USD", None)
    records = [PriceRecord.of(price, "page").model_dump(exclude={"found_at"}) for price in (known, other)]
    assert records[0] == records[1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Price: $349. Shipping $6 on orders under $35.", "$349"),
        ("Price: $20. Shipping $6 on orders under $35.", "$26 (20 + 6 fees)"),
        ("Preis: 80 €. Versand 5 € bei Bestellungen unter 50 €.", "80 EUR"),
    ],
)
def test_a_charge_for_small_orders_is_added_only_below_its_limit(text, expected):
    assert line(text) == expected
