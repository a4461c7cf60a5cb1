"""Functions over provider-neutral hits. None does any I/O, and none knows a provider."""
