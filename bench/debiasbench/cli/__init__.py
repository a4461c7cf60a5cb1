"""`debiasproxy bench`"""

import typer

from debiasbench.cli.ab import ab
from debiasbench.cli.export_dpo import export_dpo
from debiasbench.cli.fit import fit
from debiasbench.cli.leakage import leakage
from debiasbench.cli.plant import plant
from debiasbench.cli.quick import quick
from debiasbench.cli.report import report
from debiasbench.cli.run import run
from debiasbench.cli.shop import shop
from debiasbench.cli.steering import steering
from debiasbench.cli.train import train

app = typer.Typer(
    help="Measure a model's source preference, and how far the proxy shrinks it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in quick, run, report, ab, fit, leakage, steering, export_dpo, train, plant:
    app.command()(command)
app.add_typer(shop, name="shop")
