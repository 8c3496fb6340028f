"""What a working tree adds to a review."""

import os
import subprocess

import pytest

from checks.change.diff import open_change
from checks.review.local import built_library, new_settings
from checks.review.request import configure

SOURCE, LIBRARY = "src/kvstore/comm.h", "build/libmxnet.so"


@pytest.fixture
def clone(empty, tmp_path):
    empty.extend_main({"python/mxnet/__init__.py": "", SOURCE: "int a;\n"})
    subprocess.run(["git", "clone", "-qb", "main", empty.path, path := tmp_path / "c"], check=True)
    return path


def write(clone, path, text="", later=0):
    (file := clone / path).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    os.utime(file, (0, file.stat().st_mtime + later))


def cmake_cache(folder):
    return "build/CMakeCache.txt", f"CMAKE_HOME_DIRECTORY:INTERNAL={folder}\n"


@pytest.mark.parametrize(
    ("files", "is_used"),
    [
        pytest.param(lambda clone: [cmake_cache(clone)], True, id="cmake"),
        pytest.param(lambda clone: [("build/src/kvstore/kvstore.o",)], True, id="make"),
        pytest.param(lambda clone: [cmake_cache(".")], False, id="of no one folder"),
        pytest.param(lambda clone: [], False, id="only copied there"),
        pytest.param(lambda clone: [cmake_cache("/other")], False, id="of another folder"),
        pytest.param(lambda clone: [cmake_cache(clone), (SOURCE, "int b;\n")], False, id="edited"),
        pytest.param(
            lambda clone: [cmake_cache(clone), (SOURCE, "int a;\n", 99)], False, id="stale"
        ),
    ],
)
def test_a_library_is_used_only_if_it_was_built_from_these_sources(clone, files, is_used):
    for file in files(clone):
        write(clone, *file)
    write(clone, LIBRARY, later=9)

    found = built_library(clone, configure(open_change(clone, "HEAD", "HEAD"), None))

    assert found == (clone / LIBRARY if is_used else None)


def test_settings_are_the_users_own_only_until_a_commit_has_them(empty, clone):
    write(clone, ".kvbot.toml", "[gpu]\ncheck = false\n")
    change = open_change(clone, "HEAD", "HEAD")
    proposed = open_change(empty.path, "main", empty.propose({".kvbot.toml": ""}))

    assert not configure(change, None, new=new_settings(clone, change, False)).config.gpu.check
    assert new_settings(clone, proposed, False) is None
