"""Measures a model's source preference (tau), and how far debiasproxy shrinks it."""
