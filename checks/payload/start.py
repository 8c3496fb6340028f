"""Runs a module of this folder, without putting the folder's names on the import path.

usage: python start.py MODULE [ARG...]
"""

import importlib
import importlib.util
import sys
from pathlib import Path
from typing import Any

PACKAGE = "kvbot_payload"
_HERE = Path(__file__).parent


def load(module: str) -> Any:
    spec = importlib.util.spec_from_file_location(PACKAGE, _HERE / "__init__.py")
    assert spec
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
    return importlib.import_module(f"{PACKAGE}.{module}")


if __name__ == "__main__":
    sys.path[:] = [entry for entry in sys.path if entry != str(_HERE.resolve())]
    sys.exit(load(sys.argv[1]).main(*sys.argv[2:]))
