"""The stage that removes a marketplace's steering: ads, hidden fees, promotions, scarcity and badges."""
