import tomllib
from importlib.resources import files
from pathlib import Path

import pytest

from checks.model.errors import InputError
from checks.mxnet.versions import VERSIONS, Flavour, nearest_versions
from checks.runtimes.install import ensure_runtime

PROJECT = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())


@pytest.mark.parametrize("flavour", Flavour)
@pytest.mark.parametrize("version", VERSIONS.values(), ids=VERSIONS)
def test_each_version_has_a_group_and_a_lock_that_pin_its_wheel(version, flavour):
    version = version.serving(flavour)
    pin, name = version.requirement(flavour), version.lock(flavour)
    assert pin in PROJECT["dependency-groups"][f"runtime-{name}"]
    assert pin in (files("checks") / f"runtimes/locks/{name}.lock").read_text().split()


@pytest.mark.parametrize(
    ("configured", "declared", "numbers"),
    [
        ("auto", None, "1.9.1"),
        ("auto", "0.12.1", "1.3.0"),
        ("auto", "1.3.1", "1.3.1 1.3.0 1.4.1 1.5.1 1.9.1"),
        ("auto", "1.6.0", "1.6.0 1.7.0 1.5.1 1.8.0 1.9.1"),
        ("auto", "1.9.0", "1.9.1 1.8.0 1.7.0 1.6.0"),
        ("auto", "1.10.0", "1.9.1 1.8.0 1.7.0 1.6.0"),
        ("auto", "2.0.0", "2.0.0b1 2.0.0a0 1.9.1 1.8.0"),
        ("auto", "2.0.0+cu13.bw.1", "2.0.0b1 2.0.0a0 1.9.1 1.8.0"),
        ("auto", "1.6.0geomx", "1.6.0 1.7.0 1.5.1 1.8.0 1.9.1"),
        ("1.9.1", "2.0.0", "1.9.1"),
    ],
)
def test_order_in_which_releases_are_tried(configured, declared, numbers):
    assert [v.number for v in nearest_versions(configured, declared)] == numbers.split()


def test_version_outside_the_table_is_refused_and_no_other_is_installed(tmp_path):
    with pytest.raises(InputError, match=r"no MXNet 1\.2\.0"):
        ensure_runtime(tmp_path, "1.2.0", print)
    assert not list(tmp_path.iterdir())
