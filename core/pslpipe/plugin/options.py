"""Components' options: the fields of a frozen attrs class."""

from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import attrs

from pslpipe.errors import SettingError, no_such


def options_of(component: Any) -> dict[str, Any]:
    if not attrs.has(type(component)):
        return {}
    return {field.alias: getattr(component, field.name) for field in attrs.fields(type(component)) if field.init}


def with_options(component: Any, options: Mapping[str, Any]) -> Any:
    """A copy of the component with other options."""
    valid = options_of(component)
    for name in options:
        if name not in valid:
            raise SettingError(no_such(f"option of {name_of(component)} called", name, valid))
    try:
        return attrs.evolve(component, **options) if options else component
    except (TypeError, ValueError) as error:
        raise SettingError(f"{name_of(component)}: {error.args[0] if error.args else error}") from error


def name_of(component: object) -> str:
    return component if isinstance(component, str) else getattr(component, "__name__", type(component).__name__)


def require_number(name: str, value: Any, least: float, most: float = float("inf"), *, whole: bool = False) -> None:
    fits = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (fits and least <= float(value) <= most):
        bounds = f"from {least:g} to {most:g}" if most < 1e300 else f"of at least {least:g}"
        raise SettingError(f"{name} must be a {'whole ' if whole else ''}number {bounds}, not {value!r}.")


def number_option(
    default: float | None, least: float, most: float = float("inf"), *, whole: bool = False, optional: bool = False
) -> Any:
    """An attrs field that takes a number within bounds. It takes None too if that is the default, or if `optional`."""

    def check(_: object, field: attrs.Attribute[Any], value: Any) -> None:
        require_number(field.name, value, least, most, whole=whole)

    validator: Callable[..., Any] = attrs.validators.optional(check) if optional or default is None else check
    return attrs.field(default=default, validator=validator)
