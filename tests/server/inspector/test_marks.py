import pytest
from hypothesis import given
from hypothesis import strategies as st

from debiasproxy.model.hits import Change
from debiasproxy.server.inspector.marks import marked


def written(pieces):
    return "".join(f"[{text}|{rule}]" if rule else text for text, rule in pieces)


@pytest.mark.parametrize(
    ("changes", "before", "after"),
    [
        (  # the first mention stays
            [("name", "Amazon", "this site")],
            "Works with Amazon Echo. Ships from [Amazon|name] today.",
            "Works with Amazon Echo. Ships from [this site|name] today.",
        ),
        (  # the new "Price:" is not the old one
            [("old", " List Price: $119", ""), ("said", "$89. ", ""), ("line", "", "Price: 89 USD. ")],
            "[$89|said][ List Price: $119|old][. |said]Steel.",
            "[Price: 89 USD. |line]Steel.",
        ),
        (  # a rule that sets the whole text
            [("title", "Shop.com: Steel kettle : Kitchen", "Steel kettle")],
            "[Shop.com: |title]Steel kettle[ : Kitchen|title]",
            "Steel kettle",
        ),
        ([("a", "eBay", "this site"), ("b", "On this site", "Here")], "[On |b][eBay|a].", "[Here|b]."),
        ([("end", "", " Any of these.")], "Steel.", "Steel.[ Any of these.|end]"),
        ([("lost", "words that are not there", "")], "A [tin |lost]kettle", "A kettle"),
    ],
)
def test_each_change_is_marked_where_it_was_made(changes, before, after):
    def plain(text):
        return "".join(part.rpartition("|")[0] if "|" in part else part for part in text.replace("]", "[").split("["))

    pieces = marked(plain(before), plain(after), [Change(*change) for change in changes])
    assert tuple(map(written, pieces)) == (before, after)


TEXT = st.text("ab .\n", max_size=12)


@given(TEXT, TEXT, st.lists(st.builds(Change, st.sampled_from("xy"), TEXT, TEXT), min_size=1, max_size=4))
def test_whatever_the_changes_say_no_text_is_lost_and_what_is_unmarked_is_on_both_sides(before, after, changes):
    sides = marked(before, after, changes)
    assert ["".join(text for text, _ in side) for side in sides] == [before, after]
    assert len({"".join(text for text, rule in side if not rule) for side in sides}) == 1
