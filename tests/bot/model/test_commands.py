import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.model.commands import Rerun, parse_rerun


@pytest.mark.parametrize(
    ("comment", "rerun"),
    [
        ("/rerun-kvtests", Rerun()),
        ("  /Rerun-KVTests \t FAILED \r\n", Rerun(failed_only=True)),
        ("Thanks.\r\n/rerun-kvtests\u00a0ABCDEF1\r\nBye.", Rerun("abcdef1")),
        ("/rerun-kvtests `abcdef1` failed", Rerun("abcdef1", failed_only=True)),
        (
            "/rerun-kvtests unit/* */test_a_b* dist/*",
            Rerun(globs=("unit/*", "*/test_a_b*", "dist/*")),
        ),
        ("> /rerun-kvtests failed\n\n/rerun-kvtests", Rerun()),
    ],
)
def test_command(comment, rerun):
    assert parse_rerun(comment) == rerun


@pytest.mark.parametrize(
    "comment",
    [
        "> /rerun-kvtests",
        "```\n/rerun-kvtests\n```",
        "~~~sh\n/rerun-kvtests",
        "````\n```\n/rerun-kvtests\n````",
        "Like this:\n\n    /rerun-kvtests",
        "`/rerun-kvtests`",
        "Try `this\n/rerun-kvtests\nhere`",
        "<!--\n/rerun-kvtests\n-->",
        "<pre>\n/rerun-kvtests\n</pre>",
        "Try <code>\n/rerun-kvtests\n</code>",
        "<blockquote>\n\n/rerun-kvtests\n\n</blockquote>",
        "Use /rerun-kvtests for that",
        "/rerun-kvtests-all",
    ],
)
def test_not_a_command(comment):
    assert parse_rerun(comment) is None


@pytest.mark.parametrize(
    "arguments", ["please", "abc12", "abcdef1 abcdef2", "failed unit/*", "@all", "$(x)/*"]
)
def test_bad_arguments(arguments):
    assert parse_rerun(f"/rerun-kvtests {arguments}").problem


LINES = st.lists(
    st.sampled_from(["/rerun-kvtests", "", "```", "<b>"]) | st.text("ab*`> ", max_size=6),
    max_size=6,
)


@given(LINES)
def test_quoting_or_fencing_any_comment_disarms_it(lines):
    assert parse_rerun("\n".join(f"> {line}" for line in lines)) is None
    assert parse_rerun("\n".join(["~~~", *lines, "~~~"])) is None
