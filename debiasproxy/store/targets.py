"""What a store keeps for a token: one string, which is the link's URL, with its name in front if it has one.

A string costs a save no more than the URL alone did, and a link from before there were names is one as it stands.
"""

NAME_MARK = "\x1f"
"""It stands on both sides of the name."""


def pack(url: str, name: str) -> str:
    if not name and not has_name(url):
        return url
    return f"{NAME_MARK}{name.replace(NAME_MARK, ' ')}{NAME_MARK}{url}"


def unpack(target: str) -> tuple[str, str]:
    """Returns the URL and the name, which may be empty."""
    name, mark, url = target[1:].partition(NAME_MARK) if has_name(target) else ("", "", "")
    return (url, name) if mark else (target, "")


def url_of(target: str) -> str:
    return unpack(target)[0]


def has_name(target: str) -> bool:
    return target.startswith(NAME_MARK)


def adds_name(known: str, offered: str) -> bool:
    """Whether a saved link is to be replaced. A link keeps its URL and its first name, but may gain a name later."""
    return offered != known and has_name(offered) and not has_name(known) and url_of(offered) == known


def add_targets(known: dict[str, str], offered: dict[str, str]) -> None:
    """Updates a table of targets by token, in which no link loses its name."""
    named = {token: known[token] for token in offered.keys() & known.keys() if has_name(known[token])}
    known.update(offered)
    known.update(named)
