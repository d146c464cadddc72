"""The `pslpipe` program: its subcommands come from the registry, and bad input ends as one message."""

import signal
import sys
import warnings

import click

from pslpipe.cli.output import notice
from pslpipe.cli.process import collect_rarely
from pslpipe.errors import PslpipeError, PslpipeWarning
from pslpipe.plugin.registry import registry

BAD_INPUT = 2


class PluginGroup(click.Group):
    """Imports a subcommand only to run it."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(registry().family("commands").names())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        command: click.Command = registry().family("commands").load(cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        claims = registry().family("commands").claims
        with formatter.section("Commands"):
            formatter.write_dl([(name, next(iter(claims[name].values())).summary) for name in self.list_commands(ctx)])

    def invoke(self, ctx: click.Context) -> None:
        for plugin, reason in registry().broken.items():
            notice(f"The plugin {plugin} is broken and was skipped: {reason}")
        try:
            with warnings.catch_warnings(action="always", category=PslpipeWarning):
                warnings.showwarning = lambda message, *_, **__: notice(str(message))
                super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough
        except (PslpipeError, OSError) as error:
            notice(f"Error: {error}")
            ctx.exit(BAD_INPUT)


@click.group(cls=PluginGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="pslpipe")
def pslpipe() -> None:
    """Score cards that a person can work by hand. Try `pslpipe run`."""


def main() -> None:
    # Results are files as often as not, and must not depend on the system's code page.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    collect_rarely()
    # As an exit, so that drafts and the copy of standard input are removed.
    for name in {"SIGTERM", "SIGHUP"}.intersection(dir(signal)):
        if signal.getsignal(getattr(signal, name)) is signal.SIG_DFL:
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    pslpipe()
