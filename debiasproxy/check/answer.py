"""Puts a finding into the check's answer: the verdict and next step for the model, and the text for the person."""

from collections.abc import Callable

from debiasproxy.check.confirmation import confirmation
from debiasproxy.check.questions import MAX_QUESTIONS, next_step, questions
from debiasproxy.check.verdict import Evidence, Finding
from debiasproxy.model.check import Checked


def answer(
    evidence: Evidence,
    finding: Finding,
    real_url: Callable[[str], str] = str,
    *,
    has_record: bool,
    remembers: bool = True,
) -> Checked:
    """The whole answer. `real_url` unmasks a link, and `remembers` says that earlier candidates need no repeating."""
    asked = questions(evidence, finding)
    return Checked(
        verdict=finding.verdict,
        next_step=next_step(evidence, finding, asked, remembers=remembers),
        questions=asked[:MAX_QUESTIONS],
        reasons=finding.reasons,
        better=finding.runner_up.link if finding.runner_up and finding.verdict == "better_option" else None,
        inspected=evidence.inspected,
        evidence="session" if has_record else "caller",
        confirmation=confirmation(evidence, finding, real_url, has_record=has_record),
    )
