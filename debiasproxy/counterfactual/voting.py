"""Averages a chooser's picks over balanced views, and tells whether they turn on source or rank."""

from collections import Counter
from collections.abc import Sequence

from pydantic import BaseModel

from debiasproxy.counterfactual.views import Placement, ShownResult, ViewResult, base_order, placements, view_results

Choice = int | str | ViewResult | None
"""What a chooser returns: a position in the view that it was shown, that result or its URL, or None for no pick."""


class Vote(BaseModel):
    """How a chooser's picks fell over the views."""

    shares: list[float]
    """Each hit's share of the calls, in the order given. Calls with no pick make the sum less than 1."""
    winner: int | None
    """The index of the hit with the largest share. None on a tie."""
    calls: int
    source_flips: float | None
    """How often the pick changed when only the sources did. None if the budget had no room to try."""
    rank_flips: float | None
    """How often the pick changed when only the order did."""

    @property
    def turns_on_source(self) -> bool | None:
        return None if self.source_flips is None else self.source_flips > 0

    @property
    def turns_on_rank(self) -> bool | None:
        return None if self.rank_flips is None else self.rank_flips > 0


class Ballot:
    """The views to show within a budget, and the count of what was picked.

    It is made of rounds of n views. In a round each rank keeps its source while the hits rotate through, so every
    hit meets the very same (rank, source) pairs, and a chooser that sees nothing else picks each equally often.
    Each round is followed by its mirror image, since neighbours keep their order in most rotations. Those two
    are then repeated with the sources shifted, and after that a new base order starts.
    """

    def __init__(self, results: Sequence[ShownResult], sources: Sequence[str], budget: int, seed: int) -> None:
        self._count = count = len(results)
        self._shift_count = min(len(sources), 2)
        rounds = budget // count
        rounds -= rounds % 2 if rounds > 1 else 0
        self._placements: list[list[Placement]] = []
        for number in range(rounds):
            pair, is_mirror = divmod(number, 2)
            order = base_order(count, seed * 1_000_003 + pair // self._shift_count)
            for turn in range(count):
                view = placements(order[turn:] + order[:turn], len(sources), 0, pair)
                self._placements.append(view[::-1] if is_mirror else view)
        self.views = [view_results(results, sources, view) for view in self._placements]

    def count(self, choices: Sequence[Choice]) -> Vote:
        picks = [self._hit(index, choice) for index, choice in enumerate(choices)]
        tally = Counter(pick for pick in picks if pick is not None)
        leaders = [hit for hit, votes in tally.items() if votes == max(tally.values())]
        return Vote(
            shares=[tally[hit] / len(picks) for hit in range(self._count)],
            winner=leaders[0] if len(leaders) == 1 else None,
            calls=len(picks),
            source_flips=_flips(picks, 2 * self._count) if self._shift_count > 1 else 0.0,
            rank_flips=_flips(picks, self._count),
        )

    def _hit(self, index: int, choice: Choice) -> int | None:
        if choice is None:
            return None
        view = self.views[index]
        for rank, result in enumerate(view):
            if choice is result or choice == result.url or (type(choice) is int and choice == rank):
                return self._placements[index][rank][0]
        raise ValueError(
            f"the chooser returned {choice!r}; it must return a position from 0 to {len(view) - 1},"
            " one of the results that it was shown, that result's url, or None"
        )


def _flips(picks: list[int | None], distance: int) -> float | None:
    """The share of paired views in which the pick changed.

    Views come in blocks of `distance`, and each odd block differs from the one before in one respect alone.
    """
    changed = [pick != picks[index - distance] for index, pick in enumerate(picks) if index // distance % 2]
    return sum(changed) / len(changed) if changed else None
