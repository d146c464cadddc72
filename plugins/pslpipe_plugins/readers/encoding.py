"""The encoding of users' text files."""

import chardet

from pslpipe import DataError

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")


def encoding_of(content: bytes, name: str) -> str:
    """`name` is the file's, for the message."""
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS)
    if found["encoding"] is None:
        raise DataError(f"{name} is not text in UTF-8, UTF-16 or cp1252. If it is text, name its --encoding.")
    return found["encoding"]
