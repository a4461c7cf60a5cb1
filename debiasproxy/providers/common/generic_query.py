"""A search in nobody's dialect, which each adapter can put in its own."""

from dataclasses import dataclass
from datetime import date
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
    """Also set for a period, for the providers that know only dates."""
    until: date | None = None
    wants_answer: bool = False
    wants_page_text: bool = False

    def query_with_sites(self, longest: int = 2000) -> str:
        """Terms that do not fit are left out; the caller filters the results in any case."""
        chosen = " OR ".join(f"site:{domain}" for domain in self.include)
        query = self.query
        for term in (f"({chosen})" if len(self.include) > 1 else chosen, *(f"-site:{each}" for each in self.exclude)):
            if term and len(query) + len(term) < longest:
                query += " " + term
        return query

    @property
    def google_dates(self) -> str | None:
        """Google's `tbs` parameter."""
        if self.period:
            return f"qdr:{self.period[0]}"
        ends = [f"cd_{end}:{day:%m/%d/%Y}" for end, day in (("min", self.since), ("max", self.until)) if day]
        return ",".join(["cdr:1", *ends]) if ends else None
