"""What a name in `--method` stands for."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from checks.analysis.python.source import parse_source
from checks.bench.session import unknown
from checks.model.errors import InputError
from checks.model.phrases import code

BASELINE = "none"
EXAMPLES = {"topk": "TopK", "randomk": "RandomK"}


@dataclass(frozen=True)
class CompressionMethod:
    """One compression method to measure.

    `kind` is baseline, built-in, example or own. The `module` of a user's own method is in
    `folder`, or is installed if there is no folder.
    """

    label: str
    kind: str
    name: str = ""
    module: str = ""
    folder: Path | None = None


def find_method(text: str, built_in: Collection[str], may_be_installed: bool) -> CompressionMethod:
    if ":" in text:
        return _own(text, may_be_installed)
    word = re.sub("[-_]", "", text.lower())
    if word == BASELINE:
        return CompressionMethod(word, "baseline")
    if word in EXAMPLES:
        return CompressionMethod(word, "example", EXAMPLES[word])
    if text.lower() in built_in:
        return CompressionMethod(text.lower(), "built-in")
    raise unknown("method", text, [BASELINE, *sorted(built_in), *EXAMPLES, "module:name"])


def _own(text: str, may_be_installed: bool) -> CompressionMethod:
    module, _, name = text.rpartition(":")
    folders = [Path(), *map(Path, filter(None, os.environ.get("PYTHONPATH", "").split(":")))]
    if module.endswith(".py"):
        folders, module = [Path(module).parent], Path(module).stem
    if not (name.isidentifier() and all(module.split(".")) and "/" not in module):
        raise InputError(f"Unknown method {code(text)}. Write your own as `module:name`.")
    stem = module.replace(".", "/")
    for folder in folders:
        for file in (folder / f"{stem}.py", folder / stem / "__init__.py"):
            if os.path.isfile(file):  # noqa: PTH113 (Path raises on a name that is too long)
                _require_name(file, name)
                return CompressionMethod(text, "own", name, module, folder)
    if may_be_installed:
        return CompressionMethod(text, "own", name, module)
    where = f"there is no {code(f'{stem}.py')} here or on PYTHONPATH"
    raise InputError(f"Unknown method {code(text)}: {where}.")


def _require_name(file: Path, name: str) -> None:
    try:
        source = parse_source(file.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    if source.error:
        raise InputError(f"{file} does not parse: {source.error.message}.")
    if not re.search(rf"\b{name}\b|import \*", source.text):
        raise InputError(f"Unknown method: {file} does not define {code(name)}.")
