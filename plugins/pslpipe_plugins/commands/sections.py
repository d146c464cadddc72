"""Help in which the options stand under headings."""

from collections.abc import Mapping, Sequence

import click

OTHERS = "Other options"


class SectionedCommand(click.Command):
    """`sections` lists the options under each heading, by their first flag."""

    sections: Mapping[str, Sequence[str]]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {
            option.opts[0]: option.get_help_record(ctx)
            for option in self.get_params(ctx)
            if isinstance(option, click.Option)
        }
        listed = {flag for flags in self.sections.values() for flag in flags}
        others = [flag for flag in records if flag not in listed]
        for heading, flags in {**self.sections, OTHERS: others}.items():
            if rows := [record for record in map(records.get, flags) if record]:
                with formatter.section(heading):
                    formatter.write_dl(rows)
