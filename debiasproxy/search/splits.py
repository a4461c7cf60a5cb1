"""Sharing traffic between the arms of a split profile."""

import hashlib
import math
import secrets
from collections.abc import Mapping


def choose_arm(split: str, weights: Mapping[str, float], session: str) -> str:
    """The same for a session on every worker and replica, with no state. Without a session it is a fresh draw.

    This is weighted rendezvous hashing, so raising one arm's weight moves sessions into that arm and nowhere else.
    The split's name is in the hash, so that two trials divide their sessions independently.
    """
    unit = session or secrets.token_hex()

    def waiting_time(arm: str) -> float:
        digest = hashlib.blake2b(f"{split}\n{arm}\n{unit}".encode(errors="replace"), digest_size=6).digest()
        return -math.log((int.from_bytes(digest) + 0.5) / 2**48) / weights[arm]

    return min((arm for arm, weight in weights.items() if weight), key=waiting_time)
