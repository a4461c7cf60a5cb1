"""Empties a provider's own fields that are there only to persuade, such as `old_price`."""

from collections import Counter, defaultdict
from typing import Any

from debiasproxy.model.hits import Field, Hit, JsonPath, Results, SteeringKind
from debiasproxy.rules.steering import Kind

_KINDS: dict[SteeringKind, Kind] = {"promotion": "promotions", "social_proof": "scarcity", "badge": "badges"}


def empty_fields(hit: Hit, kinds: tuple[Kind, ...]) -> Counter[Kind]:
    """Empties a hit's steering fields of the given kinds, and returns how many of each there were."""
    counts = Counter[Kind]()
    for each in hit.steering_fields:
        if each.value and (kind := _KINDS[each.kind]) in kinds:
            each.empty(f"profile: steering.{kind}")
            counts[kind] += 1
    return counts


def is_emptied(item: Field, hit: Hit | None) -> bool:
    """Whether a field lies within one that `empty_fields` has emptied."""
    parts = hit.lineage() if hit else ()
    paths = (each.path for part in parts for each in part.steering_fields if each.emptied_by)
    return any(item.path[: len(path)] == path for path in paths)


def empty_neighbours_fields(results: Results, cleared: list[Field]) -> None:
    """Gives an emptied field to the hit's neighbours too, since an empty `old_price` on one hit would mark it.

    A list of strings loses the members that were cleared.
    """
    siblings: dict[int, list[Any]] = defaultdict(list)
    for hit in results.shown():
        siblings[id(hit.parent)].append(hit.node)
    # A cleared string stands for itself, or for the list that it is in.
    gone: list[tuple[JsonPath, Any]] = [
        (item.path[:-1], []) if isinstance(item.parent, list) else (item.path, "") for item in cleared
    ]
    gone += [(each.path, each.value) for hit in results.shown() for each in hit.steering_fields if each.emptied_by]
    parents = {hit.path: id(hit.parent) for hit in results.shown()}
    blanks = {(parents[path[:-1]], path[-1]): type(value) for path, value in gone if path[:-1] in parents}
    lists = {id(item.parent): item.parent for item in cleared if isinstance(item.parent, list)}

    def finish() -> None:
        for (parent, key), blank in blanks.items():
            for node in (node for node in siblings[parent] if isinstance(node, dict)):
                node[key] = node.pop(key, blank())  # last in each, or its place would tell
        for members in lists.values():
            members[:] = [member for member in members if member != ""]

    results.finishers.append(finish)
