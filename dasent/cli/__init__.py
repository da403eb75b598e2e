"""The command line. Each command has a module, which imports the scientific libraries only when the command runs."""

import gc
import io
import sys

import click

from dasent._utils.errors import DasentError
from dasent.cli import compare, data, exchange, label, reproduce, results, run
from dasent.cli.options import load_plugin

_COMMANDS = [module.command for module in (run, reproduce, compare, results, data)]
_COMMANDS += [label.label_command, label.predict_command, exchange.export_command, exchange.import_command]
_EPILOG = 'For completion in bash, run: eval "$(_DASENT_COMPLETE=bash_source dasent)"'


@click.group(commands=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"]}, epilog=_EPILOG)
@click.version_option(package_name="dasent", message="dasent %(version)s")
def cli() -> None:
    """Replicate Alqahtani et al. (2023) on domain adaptation for Arabic sentiment, or adapt to your own texts."""


def main() -> None:
    # Imports and large tables create millions of long-lived objects, which the default threshold scans repeatedly.
    gc.set_threshold(100_000)
    # JupyterLab installs this IRI parser, which jsonschema then takes a second to import. Notebooks have no IRI.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    if isinstance(sys.stdout, io.TextIOWrapper):  # tables hold arrows and Arabic, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8")
    for command in load_plugin("commands"):
        cli.add_command(command)
    try:
        cli(prog_name="dasent")
    except DasentError as error:
        sys.exit(f"Error: {error}")
