import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from checks.change.patches import PatchSeries, line_patch, unified_patch

PIECES = [b"a", b"\n", b"\r", b"\r\n", b"\x0c", "é\u2028".encode(), b"\xe9", b"\xef\xbb\xbf"]
CONTENT = st.lists(st.sampled_from(PIECES), max_size=12).map(b"".join)


@settings(max_examples=60)
@given(CONTENT, CONTENT)
def test_patch_is_text_and_gives_the_very_bytes(tmp_path_factory, before, after):
    if (patch := unified_patch("a.py", before, after)) is None:
        assert before == after or b"\xe9" in before + after
        return
    file = tmp_path_factory.mktemp("patched") / "a.py"
    file.write_bytes(before)
    subprocess.run(["git", "apply"], input=patch.encode(), cwd=file.parent, check=True)
    assert file.read_bytes() == after


@given(st.integers(1, 12), st.integers(0, 11), st.booleans())
def test_patch_of_one_line_is_that_of_the_whole_file(length, index, ends_its_last_line):
    lines = [b"line %d" % n for n in range(length)] + [b""] * ends_its_last_line
    index %= length
    edited = b"\n".join([*lines[:index], b"new", *lines[index + 1 :]])
    whole = unified_patch("a.py", b"\n".join(lines), edited)
    assert line_patch("a.py", lines, index + 1, b"new") == whole


@settings(max_examples=60)
@given(st.integers(1, 9), st.lists(st.tuples(st.integers(0, 9), st.booleans()), max_size=4))
def test_patches_of_one_file_apply_in_turn(tmp_path_factory, length, edits):
    def edited(*chosen):
        rows = [[b"line %d\n" % n] if n < length else [] for n in range(length + 1)]
        for number, (place, replaces) in chosen:
            new = [b"edit %d\n" % number, b"more %d\n" % number]
            if replaces:
                rows[place][-1:] = [b"".join(new)]
            else:
                rows[place].insert(len(rows[place]) - (place < length), b"".join(new))
        return b"".join(line for row in rows for line in row)

    places = [(place % (length + (not replaces)), replaces) for place, replaces in edits]
    distinct = [edit for n, edit in enumerate(places) if not edit[1] or edit not in places[:n]]
    file, series = tmp_path_factory.mktemp("patched") / "a.py", PatchSeries()
    file.write_bytes(edited())
    for edit in enumerate(distinct):
        patch = series.add(unified_patch("a.py", edited(), edited(edit)))
        subprocess.run(["git", "apply"], input=patch.encode(), cwd=file.parent, check=True)
    assert file.read_bytes() == edited(*enumerate(distinct))
