"""Masked links: making them, finding them in text, and revealing them."""
