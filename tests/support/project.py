"""A small project that uses MXNet, and tests for it that behave as a scenario needs."""

import uuid

from tests.support.bot import processes_with
from tests.support.sample import SETTINGS

TESTS, GPU_TESTS = "tests/test_kvstore.py", "tests/gpu/test_kvstore_gpu.py"
EXAMPLE = "example/train.py"
PROJECT = {".kvbot.toml": SETTINGS, "README.md": "A project.\n"}


def misusing(times=1):
    """A program with that many static errors."""
    calls = "".join(f"kv.push(0, mx.nd.ones(2), wrong_{n}=1)\n" for n in range(times))
    return f"import mxnet as mx\n\nkv = mx.kv.create()\nkv.init(0, mx.nd.ones(2))\n{calls}"


def costly(seed):
    """Faulty programs that come just under the 4 MB that a review reads."""
    return {f"example/train_{n}.py": f"# {seed} {n}\n{misusing(24_000)}" for n in range(4)}


def checking(*lines):
    """A test file that has never been run before, so that no cached result stands in for it."""
    body = "".join(f"    {line}\n" for line in lines)
    return (
        f"# {uuid.uuid4()}\nimport mxnet as mx\n\n\ndef test_pull():\n"
        "    kv, out = mx.kv.create(), mx.nd.zeros(2)\n"
        "    kv.init(0, mx.nd.ones(2))\n"
        "    kv.pull(0, out=out)\n"
        f"    assert out.asnumpy().tolist() == [1, 1]\n{body}"
    )


class Gate:
    """Holds a cell until it is opened. `settings` lend its folder to the sandbox."""

    def __init__(self, folder):
        folder.mkdir()
        self.flag = folder / f"open-{uuid.uuid4().hex}"
        (folder / "operator.toml").write_text(f'[runner]\nmounts = ["{folder}"]\n')
        self.settings = {"KVBOT_CONFIG": str(folder / "operator.toml")}

    def with_cores(self, cores):
        (file := self.flag.with_name(f"{cores}.toml")).write_text(
            f'[runner]\nmounts = ["{self.flag.parent}"]\ncores = {cores}\n'
        )
        return {"KVBOT_CONFIG": str(file)}

    def test(self):
        wait = f"until [ -e {self.flag} ]; do echo waiting; sleep 0.1; done"
        return checking("import subprocess", f"subprocess.run(['sh', '-c', {wait!r}], check=True)")

    def holds_a_cell(self):
        return bool(processes_with(self.flag.name))

    def open(self):
        self.flag.touch()
