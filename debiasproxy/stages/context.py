"""What a stage may use besides the hits."""

from dataclasses import dataclass

from debiasproxy.config.profiles import Profile
from debiasproxy.links.tokens import LinkMinter
from debiasproxy.model.hits import Hit
from debiasproxy.rules import RuleBook


@dataclass(frozen=True, slots=True)
class Context:
    profile: Profile
    rules: RuleBook
    minter: LinkMinter
    is_recorded: bool = False
    """Whether the hits go into the event log or a session's record, which want prices and ads in every profile."""

    @property
    def keeps_any(self) -> bool:
        """Whether any source can stay visible. If not, no hit need be looked up."""
        return self.profile.keep_named_sites or "keep" in self.rules.actions

    def is_kept(self, hit: Hit) -> bool:
        """Whether the user wants this hit's source to stay visible."""
        if not self.keeps_any:
            return False
        result = next((part for part in hit.lineage() if part.is_result), hit)
        return result.is_named or bool(self.rules.for_site(result.site).value("action") == "keep")
