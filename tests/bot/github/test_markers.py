from hypothesis import given
from hypothesis import strategies as st

from bot.github import markers

TEXT = st.lists(st.sampled_from(["\n", "\r\n", " ", "Note", markers.marked("finding:1", "")]))


@given(st.text(" \r\nab#*"), TEXT, TEXT)
def test_text_above_a_marker_hides_nothing_and_is_kept(above, old, new):
    before, after = (markers.marked(markers.SUMMARY, "".join(parts)) for parts in (old, new))
    assert markers.key_of(above + before) == markers.SUMMARY
    assert markers.rewritten(above + before, after) == above + after


def test_quoted_marker_does_not_count():
    assert markers.key_of("> " + markers.marked(markers.SUMMARY, "> Passed.\n\nAgreed.")) is None
