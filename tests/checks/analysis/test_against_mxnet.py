"""What the resolver reads from MXNet's text must agree with what MXNet really builds on import."""

import json
import subprocess

from checks.analysis.python.signatures import Signature
from checks.analysis.python.values import Function, Importable
from checks.analysis.subject import Subject
from checks.runtimes.install import SPARE_LIBRARIES, numeric_library_settings

INVENTORY = """
import inspect, json, sys
import mxnet

def parameters(value):
    if inspect.isfunction(value) and not inspect.isbuiltin(inspect.unwrap(value)):
        listed = inspect.signature(value).parameters.values()
        return [p.name for p in listed if "VAR" not in p.kind.name]

modules = {name: m for name, m in list(sys.modules.items()) if name.split(".")[0] == "mxnet"}
found = {n: {key: parameters(v) for key, v in list(vars(m).items())} for n, m in modules.items()}
print(json.dumps(found))
"""


def test_no_real_name_is_missing_and_no_signature_differs(sample, runtime):
    environment = {
        "LD_LIBRARY_PATH": str(runtime.root / SPARE_LIBRARIES),
        **numeric_library_settings(),
    }
    output = subprocess.check_output(
        [runtime.root / runtime.executable, "-c", INVENTORY], env=environment
    )
    resolver = Subject(sample.scope({"README.md": "x"}), wheel=None).head.resolver
    missing, different, compared = [], [], 0
    for name, members in json.loads(output).items():
        module = Importable(f"python/{name.replace('.', '/')}")
        for member, parameters in members.items():
            values = resolver.member(module, member)
            if not values:
                missing.append(f"{name}.{member}")
            elif parameters is not None and all(isinstance(value, Function) for value in values):
                compared += 1
                if parameters not in [Signature(value).names for value in values]:
                    different.append(f"{name}.{member}")
    assert (missing, different) == ([], [])
    assert compared > 500
