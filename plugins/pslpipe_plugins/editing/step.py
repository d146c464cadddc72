"""`pslpipe run --alternatives`."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from pslpipe_plugins.commands.result import Run


class AlternativesStep:
    options = (
        click.Option(
            ["--alternatives"], type=click.IntRange(0, 20), metavar="N", help="Show N other cards, side by side."
        ),
        click.Option(["--alternatives-out"], metavar="START", help="Save them as START1.json, START2.json and so on."),
    )

    def outputs(self, alternatives: int | None, alternatives_out: str | None) -> list[str | None]:
        if alternatives_out and not alternatives:
            raise click.UsageError("--alternatives-out needs --alternatives.")
        start = alternatives_out and alternatives_out.removesuffix(".json")
        return [f"{start}{number}.json" for number in range(1, (alternatives or 0) + 1) if start]

    def __call__(self, run: Run, alternatives: int | None, alternatives_out: str | None) -> None:
        if not alternatives:
            return
        from pslpipe_plugins.editing.alternatives import Options
        from pslpipe_plugins.editing.side_by_side import side_by_side

        options = Options(run.estimator, run.sample)
        others = options.best(alternatives)
        for path, option in zip(self.outputs(alternatives, alternatives_out), others, strict=False):
            option.card.save(str(path))
        text, content = side_by_side(options, others, run)
        run.text.append(text)
        run.content |= content
