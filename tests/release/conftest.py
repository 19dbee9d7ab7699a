from tests.cli.conftest import cli, no_plots

__all__ = ["cli", "no_plots"]
