import pytest

from checks.change.diff import open_change
from checks.model.errors import InputError
from checks.review.request import configure
from checks.verdict.conclude import Verdict

FILE = ".kvbot.toml"
SOUND = "[tests]\nworkers = 3\n"


@pytest.fixture
def fork(empty):
    empty.extend_main({FILE: SOUND})
    return empty


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        (f"{SOUND}seed = 2\nsevers = 1\n", 4, "Did you mean `servers`?"),
        (f"{SOUND}seed = 2\n[gpu\n", 4, "not valid TOML"),
        (f"{SOUND}[runner]\ncores = 1\n", 3, "is the operator's"),
        (SOUND.encode() + b"# \xff\n", 3, "not UTF-8"),
    ],
)
def test_change_that_breaks_the_file_fails_at_its_line(fork, text, line, said):
    report = fork.static_report(fork.propose({FILE: text}))
    [finding] = report.findings
    assert (report.verdict, finding.path, finding.line) == (Verdict.FAILED, FILE, line)
    assert said in finding.message


def test_two_sound_edits_that_merge_into_a_broken_file_fail(fork):
    section = "[gpu]\ncheck = false\n"
    head = fork.propose({FILE: SOUND + section})
    assert fork.static_report(head).findings == ()
    fork.extend_main({FILE: section + SOUND})
    assert "merged into its base branch" in fork.static_report(head).findings[0].message


@pytest.mark.parametrize("mended", ["[tests]\nworkers = 5\n", None])
def test_change_that_mends_the_file_runs_under_the_last_sound_one(fork, mended):
    fork.extend_main({FILE: "[tests]\nworkrs = 4\n"})
    head = fork.propose({FILE: mended})
    assert configure(open_change(fork.path, "main", head), None).config.tests.workers == 3
    assert fork.static_report(head).findings == ()

    assert fork.static_report(fork.propose({FILE: "[tests]\nworker = 4\n"})).verdict == "failed"
    with pytest.raises(InputError, match="workrs"):
        fork.static_report(fork.propose({"README.md": "More.\n"}))
