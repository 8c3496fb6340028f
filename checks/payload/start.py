"""Runs a module of this folder, without putting the folder's names on the import path.

usage: python start.py MODULE [ARG...]
"""

import importlib
import importlib.util
import sys
from pathlib import Path

PACKAGE = "kvbot_payload"

if __name__ == "__main__":
    sys.path[:] = [entry for entry in sys.path if entry != str(Path(__file__).resolve().parent)]
    spec = importlib.util.spec_from_file_location(PACKAGE, Path(__file__).with_name("__init__.py"))
    assert spec
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
    sys.exit(importlib.import_module(f"{PACKAGE}.{sys.argv[1]}").main(*sys.argv[2:]))
