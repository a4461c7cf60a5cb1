"""The steering experiment: one catalogue, served plain and steered. docs/bench.md describes it."""
