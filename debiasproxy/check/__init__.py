"""The choice check, which judges whether the chosen hit is the best of those shown. Nothing here does I/O."""
