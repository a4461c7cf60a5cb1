"""Takes one call's answers through the pipeline, with the pause for prices in the middle."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from debiasproxy.errors import RequestError
from debiasproxy.model.hits import Results
from debiasproxy.model.sites import Site
from debiasproxy.net.search_api import Reply
from debiasproxy.pipeline import analyse
from debiasproxy.search.edit import RestoredSearch, parse_answer
from debiasproxy.search.more_pages import PagingState, kind_of
from debiasproxy.search.price_lookup import Extract, PriceLookup
from debiasproxy.search.request import ProviderRequest
from debiasproxy.search.stats import RequestStats
from debiasproxy.search.threads import executor_for_size
from debiasproxy.search.via import ViaTranslator
from debiasproxy.stages.context import Context


@dataclass(slots=True)
class Editor:
    call: ProviderRequest
    context: Context
    stats: RequestStats
    price_lookup: PriceLookup
    extract: Extract

    async def edit(
        self,
        answers: list[tuple[RestoredSearch, dict[str, Any]]],
        size: int,
        front: ViaTranslator | None,
        pages: PagingState | None,
    ) -> None:
        """Edits each document in place."""
        run = executor_for_size(size * (pages.read if pages else 1))
        studied = [await run(self._study, search, document, front, pages) for search, document in answers]
        await self._look_up_prices(studied)
        for (search, _), results in zip(answers, studied, strict=True):
            await run(search.finish, results, self.context)

    async def edit_event(self, search: RestoredSearch, document: dict[str, Any], learnt: dict[Site, Any]) -> bool:
        """Returns whether the event had results."""
        results = search.read(document, self.context.rules)
        has_results = any(hit.is_result for hit in results.hits)
        results.earlier, results.is_search = learnt, results.is_search and has_results
        run = executor_for_size(sum(len(item.text) for item in results.fields()))
        await run(analyse, results, self._studying())
        await self._look_up_prices([results])
        await run(search.finish, results, self.context)
        return has_results

    async def only_read(self, searches: list[RestoredSearch], reply: Reply) -> None:
        """For the witnesses of a body that is passed on as it is, whether or not it can be read."""
        if self.call.served is None:
            return
        run = executor_for_size(len(reply.body))
        with suppress(RequestError):
            answer = await run(parse_answer, reply, len(self.call.batch or ()))
            for search, document in zip(searches, answer if isinstance(answer, list) else [answer], strict=True):
                self.call.served.append(await run(self._study, search, document, None, None))

    def _study(
        self, search: RestoredSearch, document: dict[str, Any], front: ViaTranslator | None, pages: PagingState | None
    ) -> Results:
        rules, profile = self.context.rules, self.call.profile
        results = search.read(document, rules)
        if front:
            front.carry_over(results)
        pages_at_all = (front.search if front else search).call.endpoint.paging is not None
        if not pages and pages_at_all and (profile.steering or profile.depth > 1) and kind_of(results, rules):
            pages = PagingState(1, results.has_more)
        if pages:
            pages.report(results)
        analyse(results, self._studying())
        return results

    def _studying(self) -> Context:
        """A witness gets the response's own prices in every profile, or the arms of a trial could not be compared."""
        if self.call.served is None or self.context.profile.prices:
            return self.context
        return replace(self.context, profile=self.context.profile.model_copy(update={"prices": True}))

    async def _look_up_prices(self, studied: list[Results]) -> None:
        """Also counts the hits, and hands them to the witnesses."""
        call, stats = self.call, self.stats
        priced = [hit for results in studied for hit in results.priced] if call.profile.prices else []
        if wanted := {hit: hit.price_wanted for hit in priced if hit.price_wanted}:
            extract = self.extract if (call.via or call.provider).extract_path else None
            prices = await self.price_lookup.prices(wanted.values(), extract)
            for hit in wanted:
                hit.price = prices.get(hit.url)
        hits = [hit for results in studied for hit in results.hits if hit.is_result]
        stats.hits += len(hits)
        stats.blocked += len([hit for hit in hits if hit.is_removed])
        found = len([hit for hit in priced if hit.price is not None])
        stats.prices_found += found
        stats.prices_unknown += len(priced) - found
        if call.served is not None:
            call.served.extend(results for results in studied if results.is_search)
