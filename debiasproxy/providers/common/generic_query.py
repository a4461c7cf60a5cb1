"""A provider-neutral search request, which each adapter can translate into its own fields."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Literal

Period = Literal["day", "week", "month", "year"]
PERIOD_DAYS: dict[Period, int] = {"day": 1, "week": 7, "month": 31, "year": 366}
GOOGLE_WORDS = 32
"""Google ignores the words of a query after these."""


@dataclass(frozen=True, slots=True)
class GenericQuery:
    query: str
    count: int
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    prefer: tuple[str, ...] = ()
    """Domains whose hits should come first, with no others left out."""
    is_news: bool = False
    period: Period | None = None
    since: date | None = None
    """The earliest date. It is also set for a period, for the providers that know only dates."""
    until: date | None = None
    wants_answer: bool = False
    wants_page_text: bool = False

    def query_within(self, characters: int, words: int = 1000) -> str:
        """Returns the query, cut after the last whole word that a provider's limits allow."""
        parts = self.query.split()
        if len(self.query) <= characters and len(parts) <= words:
            return self.query
        query = " ".join(parts[:words])
        return query if len(query) <= characters else query[: characters + 1].rsplit(" ", 1)[0][:characters]

    def query_with_sites(self, characters: int = 2000, words: int = 1000, *, cut: bool = False) -> str:
        """Returns the query with as many of its domain filters as fit the limits, as `site:` terms.

        The results are filtered by all of them in any case. With `cut`, the query itself is held to the limits too.
        """

        def fits(text: str) -> bool:
            return len(text) <= characters and len(text.split()) <= words

        query = bare = self.query_within(characters, words) if cut else self.query
        for count in range(1, len(self.include) + 1):
            chosen = " OR ".join(f"site:{domain}" for domain in self.include[:count])
            if not fits(longer := f"{bare} ({chosen})" if count > 1 else f"{bare} {chosen}"):
                break
            query = longer
        for domain in self.exclude:
            if fits(longer := f"{query} -site:{domain}"):
                query = longer
        return query

    @property
    def covering_period(self) -> Period | None:
        """The shortest period that reaches back to the earliest date, for a provider that knows only periods."""
        if self.period or not self.since:
            return self.period
        days = (datetime.now(UTC).date() - self.since).days
        return next((period for period, length in PERIOD_DAYS.items() if length >= days), None)

    @property
    def date_range(self) -> str | None:
        """The dates as Brave and You.com write them: `2024-01-31to2024-02-29`."""
        if not (self.since or self.until):
            return None
        return f"{self.since or date(1990, 1, 1)}to{self.until or datetime.now(UTC).date()}"

    @property
    def google_dates(self) -> str | None:
        """The dates as Google's `tbs` parameter."""
        if self.period:
            return f"qdr:{self.period[0]}"
        ends = [f"cd_{end}:{day:%m/%d/%Y}" for end, day in (("min", self.since), ("max", self.until)) if day]
        return ",".join(["cdr:1", *ends]) if ends else None
