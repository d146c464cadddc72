from typing import Any

import click

from pslpipe import Component, registry
from pslpipe.cli import print_json


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def plugins(as_json: bool) -> None:
    """List the installed components, family by family."""
    listing = {
        family.name: [
            _entry(component, owner, [other for other in owners if other != owner])
            for owners in family.claims.values()
            for owner, component in owners.items()
        ]
        for family in registry().families.values()
        if family.claims
    }
    if as_json:
        print_json({"components": listing, "broken": registry().broken})
        return
    for family, entries in listing.items():
        click.secho(family, bold=True)
        for entry in entries:
            origin = "" if entry["plugin"].startswith("pslpipe:") else f"  [{entry['plugin']}]"
            click.echo(f"  {entry['name']:<20} {entry['summary']}{origin}")
            if entry["status"] != "ok":
                click.secho(f"  {'':<20} {entry['status']}", fg="yellow")


def _entry(component: Component, owner: str, rivals: list[str]) -> dict[str, Any]:
    status = "ok"
    if rivals:
        status = f"unusable: the name is claimed by {owner} and {' and '.join(rivals)}"
    elif component.extra and not component.available:
        status = f"unavailable: {component.extra.install}"
    return {"name": component.name, "summary": component.summary, "plugin": owner, "status": status}
