"""The report on a live A/B trial, from the proxy's event logs. docs/bench-statistics.md gives the method."""

from debiasbench.ab.analysis import summarise
from debiasbench.ab.reading import read_logs

__all__ = ["read_logs", "summarise"]
