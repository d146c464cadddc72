"""The estimator's parameters, from a TOML file, named options and `--set`; the later of these wins."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pslpipe import SettingError


def parameters(
    config: str | None, named: Mapping[str, Any], assignments: Iterable[str], families: Iterable[str]
) -> dict[str, Any]:
    """What to pass to `set_params`. `families` are the parameters that hold a component."""
    found: dict[str, Any] = {}
    for written, value in _read(config).items():
        name = written.replace("-", "_")
        if name in families and isinstance(value, dict):
            found |= {
                name if option == "name" else f"{name}__{option}".replace("-", "_"): v for option, v in value.items()
            }
        else:
            found[name] = None if value == "none" else value
    for name, value in named.items():
        if value is not None and value != ():
            if found.get(name, value) != value:  # the file's options were meant for another component
                found = {other: kept for other, kept in found.items() if not other.startswith(f"{name}__")}
            found[name] = (
                list(value) if isinstance(value, tuple) else None if value == "none" and name in families else value
            )
    return found | assigned(assignments)


def assigned(assignments: Iterable[str]) -> dict[str, Any]:
    found = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise SettingError(f"--set takes NAME=VALUE, as in search.depth=3, not {assignment!r}.")
        found[name.strip().replace("-", "_").replace(".", "__")] = _value(text.strip())
    return found


def column_values(_: object, option: Any, pairs: Iterable[str]) -> dict[str, Any] | None:
    """A click callback for options of the form COL=VALUE."""
    parts = [pair.rpartition("=") for pair in pairs]
    if not all(name for name, _, _ in parts):
        raise SettingError(f"{option.opts[0]} takes {option.metavar}.")
    return {name: _value(text) for name, _, text in parts} or None


def column_orders(_: object, option: Any, pairs: Iterable[str]) -> dict[str, list[str]] | None:
    """A click callback for options of the form COL=A,B,C."""
    parts = [pair.partition("=") for pair in pairs]
    if not all(name and "," in text for name, _, text in parts):
        raise SettingError(f"{option.opts[0]} takes {option.metavar}.")
    return {name: text.split(",") for name, _, text in parts} or None


def special_values(_: object, option: Any, pairs: Iterable[str]) -> dict[str, dict[str, str]] | None:
    """A click callback for options of the form COL=VALUE[:LABEL]."""
    found: dict[str, dict[str, str]] = {}
    for name, _, text in (pair.partition("=") for pair in pairs):
        value, _, label = text.partition(":")
        if not (name and value):
            raise SettingError(f"{option.opts[0]} takes {option.metavar}.")
        found.setdefault(name, {})[value] = label
    return found or None


def required_rules(_: object, __: object, texts: Iterable[str]) -> list[dict[str, Any]] | None:
    """A click callback for options of the form COL, COL>=65,75 or COL=A,B."""
    found: list[dict[str, Any]] = []
    for text in texts:
        column, *condition = (part.strip() for part in re.split("(>=|<=|[<>=])", text, maxsplit=1))
        match condition:
            case ["=", categories]:
                found.append({"column": column, "categories": categories.split(",")})
            case [operator, cuts]:
                found.append({"column": column, "operator": operator, "cut": list(map(_value, cuts.split(",")))})
            case _:
                found.append({"column": column})
    return found or None


def _read(config: str | None) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(config).read_text(encoding="utf-8-sig")) if config else {}
    except ValueError as error:
        raise SettingError(f"{config} is not valid TOML: {error}") from error


def _value(text: str) -> Any:
    """A TOML value, where a bare word is text."""
    if text.lower() in (words := {"none": None, "true": True, "false": False}):
        return words[text.lower()]
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
