"""A provider-neutral search request, which each adapter can translate into its own fields."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Literal

Period = Literal["day", "week", "month", "year"]


@dataclass(frozen=True, slots=True)
class GenericQuery:
    query: str
    count: int
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    is_news: bool = False
    period: Period | None = None
    since: date | None = None
    """The earliest date. It is also set for a period, for the providers that know only dates."""
    until: date | None = None
    wants_answer: bool = False
    wants_page_text: bool = False

    def query_with_sites(self, longest: int = 2000) -> str:
        """Returns the query with its domain filters as `site:` terms.

        Terms that do not fit are left out, since the caller filters the results in any case.
        """
        chosen = " OR ".join(f"site:{domain}" for domain in self.include)
        query = self.query
        for term in (f"({chosen})" if len(self.include) > 1 else chosen, *(f"-site:{each}" for each in self.exclude)):
            if term and len(query) + len(term) < longest:
                query += " " + term
        return query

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
