import tomllib
from importlib.resources import files
from pathlib import Path

import pytest

from checks.config.versions import VERSIONS, Flavour, MxnetVersion, choose_version
from checks.errors import InputError
from checks.runtimes.install import ensure_runtime

PROJECT = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())


@pytest.mark.parametrize("flavour", Flavour)
@pytest.mark.parametrize("version", VERSIONS.values(), ids=VERSIONS)
def test_each_version_has_a_group_and_a_lock_that_pin_its_own_wheel(version, flavour):
    pin, name = f"{version.wheel(flavour)}=={version.number}", version.lock(flavour)
    assert pin in PROJECT["dependency-groups"][f"runtime-{name}"]
    assert pin in (files("checks") / f"runtimes/locks/{name}.lock").read_text().split()


@pytest.mark.parametrize(
    ("configured", "declared", "number"),
    [
        ("auto", None, "1.9.1"),
        ("auto", "1.5.0", "1.9.1"),
        ("auto", "0.12.1", "1.9.1"),
        ("auto", "2.0.0", "2.0.0b1"),
        ("1.9.1", "2.0.0", "1.9.1"),
    ],
)
def test_choice(configured, declared, number):
    assert choose_version(configured, declared).number == number


def test_first_row_that_fits_is_chosen(monkeypatch):
    added = MxnetVersion("1.8.0", ("1.8.",), "3.9", "mxnet-cu110", range(5, 9))
    monkeypatch.setattr("checks.config.versions.VERSIONS", {"1.8.0": added, **VERSIONS})
    assert [choose_version("auto", tree).number for tree in ("1.8.1", "1.9.0")] == [
        "1.8.0",
        "1.9.1",
    ]


def test_version_outside_the_table_is_refused_and_no_other_is_installed(tmp_path):
    with pytest.raises(InputError, match=r"no MXNet 1\.8\.0"):
        ensure_runtime(tmp_path, "1.8.0", print)
    assert not list(tmp_path.iterdir())
