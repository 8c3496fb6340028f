from hypothesis import given
from hypothesis import strategies as st

from checks.model.behaviours import (
    CoverageMap,
    CoverageState,
    Data,
    Family,
    MapEntry,
    Trait,
    TraitEntry,
    UnrunLines,
)
from checks.mxnet.facts import OPERATIONS
from checks.render.coverage import map_markdown
from checks.render.text import render_map

MAP = CoverageMap(
    (
        MapEntry("push", "local", Data.SMALL, CoverageState.CHECKED, base=CoverageState.MISSING),
        MapEntry("push", "local", Data.LARGE, CoverageState.EXERCISED, base=CoverageState.CHECKED),
        MapEntry("pull", "local", Data.SMALL, CoverageState.MISSING),
        MapEntry("pull", "nccl", Data.SMALL, CoverageState.UNMEASURED, reason="no GPU"),
    ),
    (UnrunLines("kv.py", (3, 4, 5, 9)),),
)


def test_the_map_in_a_terminal():
    text = render_map(MAP)

    assert text.startswith(
        "Coverage: 1 checked, 1 exercised, 1 missing, 1 unmeasured\n"
        "store  push   pull\n"
        "local  ✓ ~ ·  ✗ · ·\n"
    )
    assert text.endswith(
        "Unmeasured on `nccl` (1): no GPU.\n"
        "Newly checked: `push` on `local` (dense small).\n"
        "No longer checked: `push` on `local` (dense large).\n"
    )


def test_rows_that_say_one_thing_fold_into_remarks():
    checked, exercised, missing, unmeasured = CoverageState
    states = {
        Trait.FLOAT16: (missing, checked),
        Trait.FLOAT64: (missing, missing),
        Trait.INTEGERS: (missing,),
        Trait.FEW_DEVICES: (checked, checked),
        Trait.LOADED_STATE: (exercised,),
        Trait.TRAINER: (unmeasured, unmeasured),
    }
    traits = tuple(
        TraitEntry(trait, family, state, reason="no time")
        for trait, own in states.items()
        for family, state in zip(Family, own, strict=False)
    )
    unrun = MapEntry("push", "device", Data.SMALL, missing)

    text = render_map(CoverageMap((*MAP.behaviours, unrun), traits=traits))

    assert (
        "local  ✓ ~ ·  ✗ · ·\n"
        "\n"
        "calls with    one process  distributed\n"
        "float16       ✗            ✓\n"
        "loaded state  ~            ·\n"
    ) in text
    assert (
        "No test runs `device`.\n"
        "Checked with 2 to 4 devices.\n"
        "No test runs a call with float64 or integers.\n"
        "Unmeasured with a Trainer: no time.\n"
    ) in text


def test_every_trait_has_a_row_of_its_own():
    traits = tuple(TraitEntry(t, Family.ONE_PROCESS, CoverageState.EXERCISED) for t in Trait)

    rows = {row for row in map_markdown(CoverageMap(traits=traits)).split("\n") if "`~`" in row}

    assert len(rows) == len(Trait)


hostile = st.text("`|<!->\n@a ", max_size=300)
entries = st.builds(
    MapEntry,
    st.sampled_from(OPERATIONS),
    hostile,
    st.sampled_from(Data),
    st.sampled_from(CoverageState),
    st.sampled_from(CoverageState),
    reason=hostile,
)


@given(st.lists(entries, max_size=40))
def test_names_from_a_pull_request_cannot_break_the_table(found):
    text = map_markdown(CoverageMap(tuple(found)))

    rows = [line for line in text.split("\n") if line.startswith("|")]
    assert len({row.count("|") for row in rows}) <= 1
    assert "<!--" not in text and len(text.encode()) < 10_500
