import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from checks.model.lines import ChangedLine, LineState
from checks.render.lines import MARKS, excerpt, lines_for_terminal, lines_markdown, pragmas
from checks.render.markdown import render_markdown
from checks.render.text import render_text
from checks.verdict.report import Report
from tests.support.hostile import HOSTILE

RAN, UNRUN, NO_COVER = LineState.RAN, LineState.UNRUN, LineState.NO_COVER
SOUND = (
    ChangedLine("a.py", 3, RAN, "    size = 1"),
    ChangedLine("a.py", 4, NO_COVER, "    debug()  # pragma: no cover"),
)
MIXED = (
    *SOUND,
    ChangedLine("b.py", 8, LineState.CHECKED, "        if accumulate:"),
    ChangedLine("b.py", 10, UNRUN, "            out += value"),
    ChangedLine("b.py", 40, RAN, "\treturn out"),
)


def report_of(lines):
    return Report("a", "b", True, lines=lines)


def lines_of(path, state, numbers, text="x"):
    return tuple(ChangedLine(path, number, state, text) for number in numbers)


def in_sight(markdown):
    return re.sub(r"<details>.*?</details>", "", markdown, flags=re.DOTALL)


def test_the_lines_in_a_terminal():
    assert render_text(report_of(MIXED)).startswith(
        "5 changed lines: 1 not run, 2 ran, 1 checked, 1 exempt by pragma\n"
        "b.py\n"
        "  ✓  8      if accumulate:\n"
        "  ✗ 10          out += value\n"
        "\n"
        "  • 40  return out\n"
        "a.py\n"
        "  • 3  size = 1\n"
        "  # 4  debug()  # pragma: no cover\n"
        "`✗` no passing test ran it\n"
        "`•` a passing test ran it\n"
        "`✓` a test failed when it was made wrong\n"
        "`#` `pragma: no cover` exempts it\n"
        "`pragma: no cover` exempts line 4 of `a.py`.\n\n"
    )


def test_a_terminal_gives_sound_lines_only_the_tally_and_the_pragmas():
    assert render_text(report_of(SOUND)).startswith(
        "2 changed lines: 1 ran, 1 exempt by pragma\n"
        "`pragma: no cover` exempts line 4 of `a.py`.\n\n"
    )


def test_the_summary_folds_away_the_files_that_need_no_attention():
    markdown = render_markdown(report_of(MIXED))
    assert "**5 changed lines: 1 not run, 2 ran" in markdown
    assert "`b.py`\n\n```text\n✓  8      if accumulate:\n✗ 10  " in in_sight(markdown)
    assert "`✗` no passing test ran it; `•` a passing test ran it; " in in_sight(markdown)
    assert "• 3  size = 1" in markdown and "size = 1" not in in_sight(markdown)


@pytest.mark.parametrize("lines", [SOUND, MIXED, (*lines_of("0.py", UNRUN, range(999)), *SOUND)])
def test_a_pragma_is_always_in_sight(lines):
    sentence = "`pragma: no cover` exempts line 4 of `a.py`."
    assert sentence in in_sight(lines_markdown(lines))
    assert sentence in render_text(report_of(lines))


def test_every_line_with_a_pragma_is_named():
    lines = lines_of("a.py", NO_COVER, (1, 2, 3, *range(5, 45, 2)))
    first, second = pragmas(lines)
    assert first.startswith("`pragma: no cover` exempts lines 1 to 3, 5, 7, ")
    assert first.endswith("39 and 41 of `a.py`.")
    assert second == "`pragma: no cover` exempts line 43 of `a.py`."


@pytest.mark.parametrize("state", LineState)
def test_which_states_unfold_the_lines(state):
    lines = lines_of("a.py", state, [1], "the_code()")
    is_open = state in ("uncompiled", "unrun", "elsewhere", "unchecked")
    assert "the_code()" in lines_markdown(lines)
    assert ("the_code()" in in_sight(lines_markdown(lines))) == is_open
    assert ("the_code()" in render_text(report_of(lines))) == is_open
    assert excerpt(lines, 1).legend == [f"`{MARKS[state].sign}` {state.meaning}"]


def test_each_state_has_a_mark_of_its_own_which_the_manual_explains():
    manual = (Path(__file__).parents[3] / "docs/results.md").read_text().lower()
    assert len({mark.sign for mark in MARKS.values()}) == len(LineState)
    for state, mark in MARKS.items():
        assert f"| `{mark.sign}` | {mark.words} | {state.meaning.lower()} |" in manual


def test_a_report_without_lines_does_not_speak_of_them():
    assert "changed line" not in render_markdown(report_of(())) + render_text(report_of(()))


def test_a_line_of_an_old_report_has_only_its_mark_and_number():
    assert "```text\n✗ 3\n✗ 4\n```" in lines_markdown(lines_of("a.py", UNRUN, (3, 4), ""))


def test_the_worst_lines_get_the_room_and_the_rest_are_counted():
    lines = (
        *lines_of("a.py", RAN, range(1, 9)),
        *lines_of("b.py", UNRUN, [1]),
        *lines_of("c.py", RAN, range(1, 9)),
        *lines_of("c.py", LineState.ELSEWHERE, (10, 11)),
        *lines_of("c.py", UNRUN, (20, 21)),
        *lines_of("d.cc", LineState.UNCOMPILED, [1]),
    )
    shown = excerpt(lines, 5)
    numbers = [(f.path, [line.line for hunk in f.hunks for line in hunk]) for f in shown.files]
    assert numbers == [("d.cc", [1]), ("c.py", [10, 20, 21]), ("b.py", [1])]
    assert shown.files[1].tally == "2 not run, 2 out of reach here, 8 ran"
    assert shown.left_out.startswith("Not shown: 17 more lines (1 out of reach here, 16 ran).")
    assert [entry[:3] for entry in shown.legend] == ["`!`", "`✗`", "`→`"]


@pytest.mark.parametrize("text", ["x", "`" * 5000, "😀" * 5000], ids=["short", "fences", "wide"])
@pytest.mark.parametrize("files", [1, 2000])
def test_thousands_of_lines_fit_and_the_worst_is_kept(text, files):
    lines = [
        ChangedLine(f"{n * files // 2000}{text[:300]}", 2 * n, (RAN, NO_COVER)[n % 2], text)
        for n in range(2000)
    ]
    markdown = lines_markdown([*lines, ChangedLine("z.py", 1, UNRUN, "last()")])
    assert len(markdown.encode()) <= 10_000
    assert "✗ 1  last()" in markdown and "Not shown: 1," in markdown


@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from(LineState), HOSTILE), max_size=4), HOSTILE)
def test_text_cannot_draw_a_row_of_its_own(found, path):
    states = [(UNRUN, "\n✓ 2  forged"), *found]
    lines = [ChangedLine(path, n, state, text) for n, (state, text) in enumerate(states, 1)]
    expected = [[MARKS[line.state].sign, str(line.line)] for line in lines]

    [fence] = (b for b in MarkdownIt().parse(lines_markdown(lines)) if b.type == "fence")
    in_terminal = "\n".join(lines_for_terminal(lines)[0]).splitlines()[2:]

    assert [row.split()[:2] for row in fence.content.splitlines()] == expected
    assert [row.split()[:2] for row in in_terminal] == expected
