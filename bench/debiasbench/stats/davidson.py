"""Bradley-Terry with Davidson's (1970) tie term, fitted by Newton's method to many samples at once.

Win, loss and tie are in the ratio e^βi : e^βj : ν·e^((βi+βj)/2). Parameters are an array with a row for each
source's β, a last row for log ν, and a column for each sample.
"""

import numpy as np

from debiasbench.stats.tallies import Floats, Tallies
from debiasproxy.errors import DebiasProxyError

# A normal prior on β with a standard deviation of 7. It keeps an unbeaten source finite, and it centres the βs of
# each connected group on their plain mean, which the likelihood leaves free.
RIDGE = 0.02
# Weaker still: it only keeps log ν finite where there are no ties, or nothing else.
TIE_RIDGE = 0.001
MAX_STEPS = 200
_MAX_HALVINGS = 40


class ConvergenceError(DebiasProxyError):
    """The fit found no optimum."""


def tau_of(parameters: Floats) -> Floats:
    """The chance of beating an average source less that of losing to it, in points."""
    win, loss, _ = np.exp(_log_chances(parameters[:-1], parameters[-1]))
    tau: Floats = 100 * (win - loss)
    return tau


def fit_davidson(tallies: Tallies, counts: Floats, start: Floats | None = None) -> Floats:
    """The penalised maximum-likelihood parameters for each sample in `counts` (see `Tallies.counts`)."""
    objective = Objective(tallies)
    parameters = np.zeros((len(tallies.sources) + 1, counts.shape[2]))
    if start is not None:
        parameters += start
    unfinished = np.arange(counts.shape[2])
    for _ in range(MAX_STEPS):
        current = parameters[:, unfinished]
        value, gradient, hessian = objective.expand(current, counts)
        step = -np.linalg.solve(hessian, gradient.T[:, :, None])[:, :, 0].T
        promised = -(gradient * step).sum(axis=0)
        # Rounding in the objective grows with the weights, so the tolerance must too.
        goes_on = ~(promised <= 1e-10 + 1e-13 * counts.sum(axis=(0, 1)))
        length = np.ones(len(unfinished))
        for _ in range(_MAX_HALVINGS if goes_on.any() else 0):
            overshoots = goes_on & ~(objective.value(current + length * step, counts) <= value - length * promised / 10)
            if not overshoots.any():
                break
            length[overshoots] /= 2
        parameters[:, unfinished] = current + length * step
        if not goes_on.any():
            return parameters
        if not goes_on.all():
            unfinished, counts = unfinished[goes_on], counts[:, :, goes_on]
    raise ConvergenceError(f"the ratings did not converge in {MAX_STEPS} steps; look for extreme weights")


class Objective:
    """The negative log-likelihood with its ridge. It is strictly convex."""

    def __init__(self, tallies: Tallies) -> None:
        self._first, self._second = tallies.first, tallies.second
        firsts, seconds = tallies.ends()
        self._signed, self._unsigned = firsts - seconds, firsts + seconds
        self._ridge = np.append(np.full(len(tallies.sources), RIDGE), TIE_RIDGE)[:, None]

    def value(self, parameters: Floats, counts: Floats) -> Floats:
        return self._value(parameters, counts, self._log_chances(parameters))

    def expand(self, parameters: Floats, counts: Floats) -> tuple[Floats, Floats, Floats]:
        """The value, the gradient (shaped as the parameters) and the Hessians (samples first)."""
        log_chances = self._log_chances(parameters)
        win, loss, tie = np.exp(log_chances)
        total, lead = counts.sum(axis=0), win - loss
        gradient = self._ridge * parameters
        gradient[:-1] += self._signed @ (total * lead - counts[0] + counts[1]) / 2
        gradient[-1] += (total * tie - counts[2]).sum(axis=0)

        size, samples = parameters.shape
        tie_spread = total * tie * (win + loss)
        curvature = total * win * loss + tie_spread / 4
        hessian = np.zeros((samples, size, size))
        hessian[:, self._first, self._second] = hessian[:, self._second, self._first] = -curvature.T
        hessian[:, -1, :-1] = hessian[:, :-1, -1] = (self._signed @ (total * lead * tie)).T / -2
        diagonal = np.vstack([self._unsigned @ curvature, tie_spread.sum(axis=0)]) + self._ridge
        hessian[:, np.arange(size), np.arange(size)] = diagonal.T
        return self._value(parameters, counts, log_chances), gradient, hessian

    def _log_chances(self, parameters: Floats) -> Floats:
        return _log_chances(parameters[self._first] - parameters[self._second], parameters[-1])

    def _value(self, parameters: Floats, counts: Floats, log_chances: Floats) -> Floats:
        value: Floats = (self._ridge * parameters**2).sum(axis=0) / 2 - np.einsum("oes,oes->s", counts, log_chances)
        return value


def _log_chances(gap: Floats, log_nu: Floats) -> Floats:
    logits = np.stack([gap / 2, gap / -2, np.broadcast_to(log_nu, gap.shape)])
    logits -= logits.max(axis=0)
    logits -= np.log(np.exp(logits).sum(axis=0))
    return logits
