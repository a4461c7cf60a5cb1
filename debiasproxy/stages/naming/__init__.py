"""Working out what a site is called, from its domain, its titles and the rules."""
