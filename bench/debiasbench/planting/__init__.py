"""The experiment of `bench plant`: train a preference for a made-up site into a model, and train it out again."""
