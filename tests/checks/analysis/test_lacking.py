import pytest

from checks.analysis.lacking import LackingModules

TEST, STORE = "tests/test_kvstore.py", "python/mxnet/kvstore/kvstore.py"
MXNET = {"python/mxnet/__init__.py": "", "python/mxnet/onnx.py": "", "tools/measure.py": ""}
PROJECT = {"app/train.py": "", "requirements.txt": "PyYAML\ntqdm>=4  # not rich\n"}


@pytest.mark.parametrize(
    ("base", "module", "importer", "cure"),
    [
        (MXNET, "mock", TEST, "`runner.packages`"),
        (MXNET, "onnx", TEST, "`runner.packages`"),
        (MXNET, "measure", TEST, "`paths.checkout`"),
        (MXNET, "tools", TEST, "`paths.checkout`"),
        (MXNET, "deleted", TEST, ""),
        (MXNET, "mock", STORE, ""),
        (PROJECT, "tqdm", "app/train.py", "`runner.packages`"),
        (PROJECT, "rich", "app/train.py", ""),
        (PROJECT, "added", "app/train.py", ""),
        (PROJECT, "app", TEST, ""),
    ],
)
def test_whose_fault_a_missing_module_is(empty, base, module, importer, cure):
    empty.extend_main({**base, "tests/deleted.py": ""})
    scope = empty.scope({"tests/deleted.py": None, "requirements.txt": "added\n"})
    assert LackingModules(scope).why(module, importer).rpartition(" ")[2] == cure
