import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bot.demo.repository import KVSTORE, UNIT_TESTS
from checks.change import merge
from checks.change.diff import open_change
from checks.change.mirror import Mirror
from checks.review.merging import scope_to_test
from checks.review.request import ReviewRequest, configure
from checks.verdict.conclude import Verdict

LINES = [f"line {number}\n" for number in range(1, 31)]
LATER_TEST = """

def test_priority():
    kv = mx.kv.create("local")
    kv.init(0, mx.nd.zeros(SHAPE))
    kv.push(0, mx.nd.ones(SHAPE), priority=3)
"""


@pytest.fixture
def forked(empty):
    def fork(own, later, settings=""):
        start = {"a": "".join(LINES), "python/mxnet/__init__.py": "", ".kvbot.toml": settings}
        empty.commit("main", start)
        head = empty.propose(own)
        empty.extend_main(later)
        return open_change(empty.path, "main", head)

    return fork


@pytest.mark.parametrize(
    ("later", "settings", "library", "is_merged", "said"),
    [
        ({"b": "1"}, "", "", True, "ran on the merge"),
        ({"a": "theirs"}, "", "", False, "conflict"),
        ({"a": "own", "b": "1"}, "", "", False, "all of the change already"),
        ({"b": "1"}, "", "/built/libmxnet.so", False, "built for the head"),
        ({"b": "1"}, "[tests]\nmerge = false", "", False, ""),
    ],
)
def test_what_is_tested(forked, later, settings, library, is_merged, said):
    change = forked({"a": "own"}, later, settings)
    scope = configure(change, None)
    scope.config = ReviewRequest(library=library).applied_to(scope.config)
    tested, notes = scope_to_test(scope)
    assert tested.change.base.sha == (change.target if is_merged else change.base).sha
    assert tested.change.head.has_file("b") is is_merged
    assert [said in note for note in notes] == [True] * bool(said)


def test_old_git_tests_the_head(forked, monkeypatch):
    monkeypatch.setattr(merge, "git_version", lambda: (2, 34))
    assert merge.merged(forked({"a": "own"}, {"b": "1"})) is merge.NoMerge.OLD_GIT


def test_every_machine_makes_the_same_merge(forked, empty, tmp_path):
    change = forked({"a": "".join(LINES[1:])}, {"a": "".join(LINES[:-1])})
    mirror = Mirror(tmp_path / "mirror.git", str(empty.path), None)
    fetched = mirror.fetch_commits(change.target.sha, change.head.sha)
    empty.git("config", "merge.default", "binary")
    assert merge.merged(fetched).head.sha == merge.merged(change).head.sha


@settings(max_examples=15, suppress_health_check=list(HealthCheck))
@given(
    st.dictionaries(st.integers(0, 28), st.integers(0, 3), min_size=1, max_size=4), st.booleans()
)
def test_line_of_the_merge_is_found_again_at_the_head(forked, edits, is_renamed):
    later = [f"new {n}\n" * edits[n] if n in edits else line for n, line in enumerate(LINES)]
    files = {"a": None, "c": "".join(later)} if is_renamed else {"a": "".join(later)}
    tested, path = merge.merged(forked({"b": "1"}, files)), "c" if is_renamed else "a"
    for number, line in enumerate(tested.head.read(path).decode().splitlines(), 1):
        if line.startswith("line"):
            at_head = ("a", int(line.split()[1]))
            assert tested.place_at_head(path, number) == at_head
            assert tested.place_in_merge(*at_head) == (path, number)


@pytest.mark.long
@pytest.mark.recorded
def test_change_that_breaks_a_test_which_the_base_gained_later_fails(sample, sandbox):
    fork, text = sample.resolve("main"), sample.read("main", KVSTORE)
    files = sample.push_starting_with("assert priority == 0")
    head = sample.propose(files)
    line = files[KVSTORE].splitlines().index("        assert priority == 0") + 1
    later = {UNIT_TESTS: sample.read("main", UNIT_TESTS) + LATER_TEST}
    tip = sample.extend_main(later | {KVSTORE: "# More.\n" * 5 + text})

    report = sample.review(head, only=["unit/*"])
    assert (report.verdict, report.base, report.head) == (Verdict.FAILED, fork, head)
    [finding] = report.failures
    assert (finding.path, finding.line, finding.in_diff) == (KVSTORE, line, True)
    assert f"--base {tip[:12]} --head {head[:12]}" in finding.message
    assert sample.git("rev-list", "--parents", "-1", report.merge).split()[1:] == [tip, head]
