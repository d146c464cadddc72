"""Exporters: a card as text in another language."""

from pslpipe import Component, hookimpl


@hookimpl
def pslpipe_exporters() -> list[Component]:
    return [
        Component("sql", "One SELECT that scores a table", f"{__name__}.sql:Sql"),
        Component("python", "One function with no dependencies", f"{__name__}.python:Python"),
        Component("pmml", "PMML's Scorecard model, with reason codes", f"{__name__}.pmml:Pmml"),
        Component("xlsx", "A workbook with a live calculator", f"{__name__}.workbook:Workbook"),
        Component("markdown", "The printed card as tables", f"{__name__}.markdown:Markdown"),
    ]


@hookimpl
def pslpipe_checks() -> list[Component]:
    return [Component("exporters", "Holds an exporter to its contract", f"{__name__}.check:check_exporter")]
