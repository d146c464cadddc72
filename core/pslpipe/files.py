"""Writing a file so that an interruption leaves the old one whole."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from pslpipe.errors import SettingError


def require_writable(path: str | os.PathLike[str]) -> Path:
    target = Path(path).resolve()
    if not os.access(target.parent, os.W_OK) or (target.exists() and not target.is_file()):
        raise SettingError(f"Cannot write {path}: it must be a plain file, in a folder that exists and is writable.")
    return target


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """An empty draft beside `path`, which is moved into place only if the block ends without an error."""
    target = require_writable(path)
    draft = target.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as stream:
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    """`atomic_path`, opened for text."""
    with atomic_path(path) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        yield stream
