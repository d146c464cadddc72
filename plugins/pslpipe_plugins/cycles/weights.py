"""Tuned weights, and their JSON file."""

import json
import math
import os
from pathlib import Path
from typing import Any, Self

import attrs
import cattrs

from pslpipe import DataError
from pslpipe.files import atomic_write

FORMAT, VERSION = "pslpipe-cycle-weights", 1
DEFAULT_FILE = Path(__file__).with_name("default_weights.json")


@attrs.frozen
class Weights:
    """The polynomial's `terms`, the `options` of each model, and the tuning's `report` of itself."""

    terms: dict[str, float]
    options: dict[str, dict[str, float]] = attrs.field(factory=dict)
    report: dict[str, Any] = attrs.field(factory=dict, eq=False)

    @classmethod
    def load(cls, path: str | os.PathLike[str] = DEFAULT_FILE) -> Self:
        try:
            content = json.loads(Path(path).read_bytes())
            if (content["format"], content["version"]) != (FORMAT, VERSION):
                raise ValueError("another format, or that of a newer pslpipe")
            weights = cattrs.structure(content, cls)
            if not all(map(math.isfinite, weights.terms.values())):
                raise ValueError("a weight is not finite")
        except (ValueError, LookupError, TypeError, cattrs.BaseValidationError) as error:
            raise DataError(f"{path} holds no cycle weights that can be read: {error}") from error
        return weights

    def save(self, path: str | os.PathLike[str]) -> None:
        with atomic_write(path) as stream:
            stream.write(json.dumps({"format": FORMAT, "version": VERSION, **attrs.asdict(self)}, indent=1) + "\n")
