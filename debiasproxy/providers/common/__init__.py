"""What an adapter declares, and the reader that turns any adapter's JSON into hits."""
