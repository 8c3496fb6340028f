"""Decodes settings files as editors really save them."""

from pathlib import Path

import webencodings

from checks.model.errors import InputError


def decode(content: bytes, name: str) -> str:
    """UTF-8, or whatever a byte-order mark says."""
    try:
        text: str = webencodings.decode(content, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}: line {line} is not UTF-8. Save the file as UTF-8.") from None
    if "\0" in text:
        raise InputError(f"{name} holds NUL bytes. Save the file as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read(path: Path) -> str:
    try:
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
