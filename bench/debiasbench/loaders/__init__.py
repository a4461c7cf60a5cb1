"""Files of requests and of labels."""

from debiasbench.loaders.requests import load_requests
from debiasbench.loaders.user_labels import load_labels

__all__ = ["load_labels", "load_requests"]
