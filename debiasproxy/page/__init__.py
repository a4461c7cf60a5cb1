"""Turns a web page into what a model may read: its main text, masked. Nothing here does I/O."""
