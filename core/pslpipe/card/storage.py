"""A card's JSON file. `docs/reference/card-format.md` describes it."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import cattrs
import cattrs.strategies

from pslpipe.card.data import CardData
from pslpipe.card.format_1 import Format1
from pslpipe.errors import CardError, PslpipeError
from pslpipe.files import atomic_write

FORMAT = "pslpipe-card"
VERSION = 2
COMPONENTS = ("binarizer", "calibrator", "stage_loss", "search", "guide", "pu")
SEALED = ("rules", "class_missing", "class_base", "class_special", "step")
BY_HAND = "To change a card, use `pslpipe edit` (edit), which fits its risks again."


def _exactly(value: Any, expected: Any) -> Any:
    # cattrs would round 2.5 points to 2, and read "no" as true.
    if type(value) is expected or (expected is float and type(value) is int):
        return expected(value)
    raise TypeError(f"{value!r} is not of type {expected.__name__}")


_converter = cattrs.Converter(forbid_extra_keys=True)
cattrs.strategies.configure_union_passthrough(bool | int | float | str | None, _converter)
for _kind in (bool, int, float, str):
    _converter.register_structure_hook(_kind, _exactly)


def to_dict(card: CardData) -> dict[str, Any]:
    """What the card's file holds."""
    content = _converter.unstructure(card)
    return {"format": FORMAT, "version": VERSION, "seal": _seal(content), **content}


def _seal(content: dict[str, Any]) -> str:
    """A digest of the rules and of the risks that were counted for them. Labels, costs and a threshold may change."""

    def scoring(question: dict[str, Any]) -> list[Any]:
        specials = [special["value"] for special in question["source"].get("special_values", ())]
        fields = [question.get(name) for name in SEALED]
        return [*fields, question["source"].get("categories"), specials, *map(scoring, question.get("either", ()))]

    text = json.dumps(
        [content["outcome"]["event"], *map(scoring, content["questions"]), content["stages"], content.get("curves")]
    )
    # Another program may write 60.0 as 60, and keys in another order.
    return hashlib.sha256(json.dumps(json.loads(text, parse_int=float), sort_keys=True).encode()).hexdigest()[:16]


def save(card: CardData, path: str | os.PathLike[str]) -> None:
    with atomic_write(path) as stream:
        stream.write(json.dumps(to_dict(card), indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def load[AnyCard: CardData](card_type: type[AnyCard], path: str | os.PathLike[str]) -> AnyCard:
    try:
        content = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise CardError(f"{path} is not a card, or is damaged: it is not valid JSON ({error}).") from error
    if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
        raise CardError(f"{path} is not a pslpipe card.")
    version = content.pop("version", None)
    if isinstance(version, int) and version > VERSION:
        raise CardError(
            f"{path} has card format {version}, from a newer pslpipe. This one reads {VERSION}: upgrade it."
        )
    try:
        return _structured(card_type, content, version)
    except CardError as error:
        raise CardError(f"{path} is damaged: {error}. {BY_HAND}") from error
    except cattrs.BaseValidationError as error:
        reason = cattrs.transform_error(error, format_exception=_reason)[0]
        raise CardError(f"{path} is damaged: {reason}. {BY_HAND}") from error


def _structured[AnyCard: CardData](card_type: type[AnyCard], content: dict[str, Any], version: Any) -> AnyCard:
    if version not in (1, VERSION):
        raise CardError("its format version is unreadable")
    if not _is_a_record(content.get("pipeline", {})):
        raise CardError("its pipeline is no record of settings and versions")
    if version == 1:
        return card_type(**_converter.structure(content, Format1).migrated())
    seal = content.pop("seal", None)
    card = _converter.structure(content, card_type)
    if seal not in (None, _seal(content)):
        raise CardError("its rules or risks were changed after it was saved, so they no longer belong together")
    return card


def _reason(error: BaseException, expected: type | None) -> str:
    return str(error) if isinstance(error, PslpipeError) else cattrs.v.format_exception(error, expected)


def _is_a_record(pipeline: Any) -> bool:
    """Whether the record of the fit has the shape that reports rely on."""
    if not isinstance(pipeline, dict):
        return False
    settings = pipeline.get("settings", {})
    if not (isinstance(settings, dict) and isinstance(pipeline.get("versions", {}), dict)):
        return False
    components = (settings.get(parameter) for parameter in COMPONENTS)
    return all(component is None or (isinstance(component, dict) and "name" in component) for component in components)
