"""A simple agent that shops in the marketplaces with a real Chromium, and the experiment that it is for."""
