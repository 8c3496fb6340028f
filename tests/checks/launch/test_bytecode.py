import marshal
import shutil

import pytest

from checks.config import RunnerSection
from checks.launch.bytecode import add_bytecode
from checks.sandbox.interpreter import Interpreter


@pytest.fixture
def compiled(runtime, sandbox, tmp_path):
    """Gives a package its bytecode, and says what that sets `x` to."""
    interpreter = Interpreter(sandbox, runtime, RunnerSection(), lambda: False)

    def compile_package(package):
        add_bytecode(package, {"a.py": ()}, tmp_path / "cache", interpreter)
        names = {}
        for file in package.glob("__pycache__/a.*.pyc"):
            exec(marshal.loads(file.read_bytes()[16:]), names)
        return names.get("x")

    return compile_package


def package_with(folder, text):
    folder.mkdir()
    (folder / "a.py").write_text(text)
    return folder


def test_file_is_compiled_once_for_each_content(compiled, tmp_path):
    assert compiled(package_with(tmp_path / "first", "x = 1")) == 1
    [one] = (tmp_path / "cache").iterdir()
    assert compiled(package_with(tmp_path / "edited", "x = 2")) == 2
    [two] = set((tmp_path / "cache").iterdir()) - {one}
    # Only a file that comes from the cache can show this swap.
    shutil.copyfile(two, one)
    assert compiled(package_with(tmp_path / "same", "x = 1")) == 2
    assert compiled(package_with(tmp_path / "broken", "x = ")) is None


def test_nothing_is_written_through_a_committed_link(compiled, tmp_path):
    package, elsewhere = package_with(tmp_path / "package", "x = 1"), tmp_path / "elsewhere"
    elsewhere.mkdir()
    (package / "__pycache__").symlink_to(elsewhere)
    assert compiled(package) is None
    assert not list(elsewhere.iterdir())
