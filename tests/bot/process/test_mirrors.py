import pytest

from bot.process import mirrors
from bot.process.mirrors import Access, RunMirror
from checks.change.gitdir import GitDir, GitError
from checks.model.errors import Cancelled, InputError

OUTAGE = GitError("fetch", 128, "fatal: The requested URL returned error: 503")
REFUSAL = GitError("fetch", 128, "fatal: Authentication failed")


def failing(errors, tries):
    def step(*_):
        tries.append(1)
        if len(tries) <= len(errors):
            raise errors[len(tries) - 1]
        return "done"

    return step


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    for name in ("_FETCH_WAITS", "_OUTAGE_WAITS"):
        monkeypatch.setattr(mirrors, name, [0] * len(getattr(mirrors, name)))
    return RunMirror(tmp_path / "none.git", "", Access(lambda: None, lambda: None), lambda: False)


@pytest.mark.parametrize(("error", "most"), [(OUTAGE, 13), (REFUSAL, 4)])
def test_fetch_is_tried_a_limited_number_of_times(mirror, error, most):
    with pytest.raises(GitError):
        mirror.work_on(failing([error] * 99, tries := []), str)
    assert len(tries) == most


def test_token_that_expires_in_a_long_outage_is_still_renewed(mirror):
    assert mirror.work_on(failing([OUTAGE] * 10 + [REFUSAL], []), str) == "done"


@pytest.mark.parametrize("error", [InputError("A bad setting."), Cancelled(), KeyError()])
def test_fault_of_the_work_itself_is_not_tried_again(mirror, error):
    with pytest.raises(type(error)):
        mirror.work_on(lambda _: "change", failing([error], tries := []))
    assert len(tries) == 1


def test_retries_of_a_blob_fetch_do_not_nest(tmp_path, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    monkeypatch.setattr(GitDir, "_run_once", failing([OUTAGE] * 99, tries := []))
    with pytest.raises(GitError):
        GitDir(tmp_path).fetch_blobs("origin", ["a" * 40])
    assert len(tries) == 8
