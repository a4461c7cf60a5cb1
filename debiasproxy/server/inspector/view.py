"""Lays out what `explain` says of a search as the inspector's page shows it: a card for each result."""

import time
from typing import Any

import orjson

from debiasproxy.model.hits import Change, Field, Hit, Role
from debiasproxy.prices.line import price_line
from debiasproxy.search.explain import Edit, dotted, edits_of
from debiasproxy.search.request import Original
from debiasproxy.server.inspector.marks import marked
from debiasproxy.server.telemetry.raw_searches import NO_KEYS, RawSearch, redacted
from debiasproxy.text import jsonio
from debiasproxy.text.redaction import Redactor

MAX_CARDS = 100
MAX_FIELDS = 40
MAX_TEXT = 20_000
MAX_CHANGES = 400
MAX_SEARCH_BYTES = 4 * 2**20
_MARKING_SECONDS = 5
_SHOWN_OF_LONG_TEXT = 2000
_SHOWN_OF_JSON = 200_000
_SHOWN_OF_NAME = 300
_FIGURES = "profile", "split", "status", "seconds", "upstream_seconds", "restating_seconds", "restating"


def summary_of(search: RawSearch) -> dict[str, Any]:
    """Returns the facts that the list of searches and a search's heading show."""
    request, results, stats = search.request, search.original.results if search.original else None, search.stats
    words = {"query": results.query if results else request.query, "session": stats.session, "error": stats.error}
    return {
        **{name: text[:_SHOWN_OF_NAME] for name, text in redacted(words, search.keys).items()},
        **{name: getattr(stats, name) for name in _FIGURES},
        "time": search.time,
        "provider": request.provider.name + (f" via {request.via.name}" if request.via else ""),
        "hits": len(results.shown()) if results else 0,
    }


def details_of(search: RawSearch) -> bytes:
    """Returns the rest of what is kept of a search, as JSON within MAX_SEARCH_BYTES."""
    if not search.original:
        return b"{}"
    results, view = search.original.results, view_of(search.original, search.keys)
    shape = {"provider": search.request.provider.name, "endpoint": search.endpoint} if search.endpoint else {}
    if "before" in view:
        view["asked"] = {"query": redacted(results.query, search.keys), **shape}
    for details in view, {"cards": view["cards"], "left_out": view["left_out"]}:
        if len(body := jsonio.dumps(details)) <= MAX_SEARCH_BYTES:
            return body
    return jsonio.dumps({"left_out": len(results.shown())})


def view_of(original: Original, keys: Redactor = NO_KEYS) -> dict[str, Any]:
    """Returns the cards, and the response before and after. `with_marks` makes that ready for the page."""
    results = original.results
    hits = [*results.shown(), *(hit for hit in results.hits if hit.is_result and hit.is_removed)]
    edits: dict[str, list[Edit]] = {dotted(hit.path): [] for hit in hits}
    elsewhere: list[Edit] = []
    for edit in edits_of(results, original.texts):
        holders = (
            edit.path[:end] for end in range(len(edit.path), -1, -1) if edit.path[end : end + 1] in ("", ".", "[")
        )
        next((edits[path] for path in holders if path in edits), elsewhere).append(edit)
    cards = [_card(hit, edits[dotted(hit.path)], original) for hit in hits[:MAX_CARDS]]
    if elsewhere:
        cards.append({"path": "", "fields": [_field("other", edit) for edit in elsewhere], "notes": []})
    cards = [_within_limits(card) for card in redacted(cards, keys)]  # in this order, or half a key might stay
    view = {"cards": cards, "left_out": len(hits[MAX_CARDS:])}
    if len(original.body) > MAX_SEARCH_BYTES:
        return view
    return view | {"before": redacted(jsonio.loads(original.body), keys), "after": redacted(results.document, keys)}


def with_marks(view: dict[str, Any]) -> dict[str, Any]:
    """Marks each change in its text. That is slow, so it is done only for a search that someone looks at."""
    fields = (item for card in view.get("cards", ()) for item in card["fields"])
    deadline = time.thread_time() + _MARKING_SECONDS
    for item in sorted(fields, key=lambda item: len(item["before"])):
        item["is_cut"] |= time.thread_time() > deadline
        texts, changes = (item["before"], item["after"]), [Change(*change) for change in item["changes"]]
        item["before"], item["after"] = [[(text, "")] for text in texts] if item["is_cut"] else marked(*texts, changes)
        item["changes"] = [[_cut(text, _SHOWN_OF_NAME) for text in change] for change in dict.fromkeys(changes)]
    for side in view.keys() & {"before", "after"}:
        view[side] = _cut(orjson.dumps(view[side], option=orjson.OPT_INDENT_2).decode(), _SHOWN_OF_JSON)
    return view | {"asked": "asked" in view}


def _card(hit: Hit, edits: list[Edit], original: Original) -> dict[str, Any]:
    path = dotted(hit.path)
    notes = [edit.changes[0] for edit in edits if edit.path == path]
    rest = [edit for edit in edits if edit.path != path]
    link = next((item for item in hit.fields if item.role is Role.LINK and original.texts.get(item) == hit.url), None)
    body = next((item for item in hit.bodies if original.texts.get(item)), hit.body)

    def edit_of(item: Field) -> Edit:
        """Takes the field's edit out of the rest. These three fields are shown even if nothing changed."""
        edit = next((each for each in rest if each.changes is item.changes), None)
        if edit:
            rest.remove(edit)
        return edit or Edit(dotted(item.path), original.texts.get(item, ""), original.texts.get(item, ""), [])

    main = [
        _field(role, edit_of(item)) for role, item in (("title", hit.title), ("link", link), ("text", body)) if item
    ]
    found = hit.price or hit.rate
    price = hit.price or (hit.rate.price if hit.rate else None)
    return {
        "path": path,
        "site": hit.site.domain or hit.source_name,
        "is_ad": hit.is_ad,
        "is_removed": hit.is_removed,
        "price": {"line": price_line(found), "found_in": price and price.found_in} if "price" in hit.extras else None,
        "notes": notes,
        "fields": main + [_field("other", edit) for edit in rest],
    }


def _field(role: str, edit: Edit) -> dict[str, Any]:
    return {"role": role, "path": edit.path, "before": edit.before, "after": edit.after, "changes": edit.changes}


def _within_limits(card: dict[str, Any]) -> dict[str, Any]:
    for item in (fields := card["fields"][:MAX_FIELDS]):
        item["is_cut"] = max(len(item["before"]), len(item["after"])) > MAX_TEXT or len(item["changes"]) > MAX_CHANGES
        if item["is_cut"]:
            item |= {side: _cut(item[side], _SHOWN_OF_LONG_TEXT) for side in ("before", "after")}
            one_of_each_rule = {change[0]: change for change in reversed(item["changes"])}.values()
            item["changes"] = [[_cut(text, _SHOWN_OF_NAME) for text in change] for change in one_of_each_rule]
    return card | {"fields": fields, "left_out": len(card["fields"][MAX_FIELDS:])}


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"
