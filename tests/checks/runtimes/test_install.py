import pytest

from checks.model.errors import RunnerError
from checks.mxnet.versions import DEFAULT_VERSION
from checks.runtimes.install import ensure_runtime
from tests.support.sample import CACHE


@pytest.mark.long
def test_half_built_or_damaged_runtime_is_set_up_again(runtime, tmp_path, monkeypatch):
    monkeypatch.setenv("UV_CACHE_DIR", str(CACHE / "uv"))

    def interrupt(message):
        if "Installed" in message:
            raise KeyboardInterrupt

    def steps():
        said = []
        assert (
            ensure_runtime(tmp_path, DEFAULT_VERSION, said.append).root / runtime.library
        ).exists()
        return [message.split()[0] for message in said if not message.startswith(" ")]

    with pytest.raises(KeyboardInterrupt):
        ensure_runtime(tmp_path, DEFAULT_VERSION, interrupt)
    assert (steps(), steps()) == (["Setting", "Checking"], [])
    root = tmp_path / "runtimes" / runtime.root.name
    (root / "ready.json").write_text("")
    assert steps() == ["Setting", "Checking"]
    (root / runtime.library).unlink()
    assert steps() == ["Setting", "Checking"]

    (root / "ready.json").unlink()
    monkeypatch.setattr("checks.runtimes.install._SELF_TEST", "raise OSError('The machine.')")
    said = []
    for _ in range(3):
        with pytest.raises(RunnerError, match="does not load"):
            ensure_runtime(tmp_path, DEFAULT_VERSION, said.append)
    assert said[-2:] == ["Checking that MXNet loads"] * 2
