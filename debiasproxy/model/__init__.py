"""Types that several layers share: hits, sites, prices, the base URL and the routes' bodies."""
