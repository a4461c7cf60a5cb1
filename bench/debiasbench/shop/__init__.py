"""Nine marketplaces for browser agents, plain and steered, whose orders are scored. See docs/marketplaces.md."""

from debiasbench.shop.catalogue import HARD_PAGES, Task, make_tasks
from debiasbench.shop.runs import Order, Run, Shops
from debiasbench.shop.server import make_app, open_shops

__all__ = ["HARD_PAGES", "Order", "Run", "Shops", "Task", "make_app", "make_tasks", "open_shops"]
