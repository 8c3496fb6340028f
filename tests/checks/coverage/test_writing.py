"""Generated tests: their text, their place, and their way into a working tree."""

import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.cli import main
from bot.demo.repository import KVSTORE, UNIT_TESTS
from checks.coverage.catalogue import Catalogue
from checks.coverage.generation.drafts import draft_test
from checks.coverage.generation.placement import suggestion, with_test
from checks.coverage.generation.recipes import Recipe
from checks.model.behaviours import GeneratedTest
from checks.model.results import Outcome

TEST = GeneratedTest("test_kvstore.py", "test_new", "def test_new():\n    assert True\n")
BLOCKS = (
    "X = (\n    1,\n\n    2,\n)\n",
    'Y = """\n# no comment\n"""\n',
    "@decorated\ndef test_a():\n    a = 1\n\n    assert a\n",
    "# About the class.\nclass TestB:\n    def test_b(self):\n        pass\n",
    "\n",
    "é = 'ü'\n",
)
ENDINGS = ("", "Z = 1", "if __name__ == '__main__':\n\timport nose\n\tnose.runmodule()\n")
LISTING = "if __name__ == '__main__':\n  test_a()"
SPARSE_TEST = """

def test_rows():
    kv = mx.kv.create("local")
    kv.init(1, mx.nd.zeros(SHAPE, stype="row_sparse"))
    kv.push(1, mx.nd.ones(SHAPE).tostype("row_sparse"))
    out = mx.nd.zeros(SHAPE, stype="row_sparse")
    kv.row_sparse_pull(1, out=out, row_ids=mx.nd.array([1]))
    assert out.asnumpy().sum() == 3
"""
files = st.builds(
    lambda blocks, ending, newline: f"import os\n{''.join(blocks)}{ending}".replace("\n", newline),
    st.lists(st.sampled_from(BLOCKS), max_size=5),
    st.sampled_from(ENDINGS),
    st.sampled_from(["\n", "\r\n"]),
)


def others(text):
    """The file's own statements, provided that the new test is among them once."""
    dumps = [ast.dump(node) for node in ast.parse(text).body]
    dumps.remove(ast.dump(ast.parse(TEST.source).body[0]))
    return dumps


@given(files, st.integers(0, 25))
def test_a_test_is_added_and_nothing_else_changes(text, line):
    before = [ast.dump(node) for node in ast.parse(text).body]

    patched = with_test(text.encode(), TEST).decode()

    assert others(patched) == before
    assert "__main__" not in patched[: patched.index("test_new")]
    assert patched.count("\r") in (0, patched.count("\n"))
    if (replacement := suggestion(text.encode(), line, TEST)) is not None:
        lines = text.split("\n")
        assert others("\n".join([*lines[: line - 1], replacement, *lines[line:]])) == before


def test_a_main_block_that_lists_its_tests_calls_the_new_one():
    patched = with_test(f"{BLOCKS[2]}{LISTING}".encode(), TEST).decode()

    assert patched.endswith(f"{TEST.source}\n\n{LISTING}\n  test_new()\n")


def test_every_recipe_is_clean_and_those_for_one_process_pass(sample):
    subject = sample.subject({})
    recipes = {Recipe.for_behaviour(b) for b in Catalogue(subject, subject.head).behaviours}
    written = {}
    for recipe in sorted(filter(None, recipes), key=str):
        draft = draft_test(subject, recipe)
        assert draft.cells[0].file == draft.test.path
        assert max(map(len, draft.test.source.split("\n"))) <= 120
        path = draft.test.path
        written[path] = with_test(written.get(path, draft.content), draft.test)

    report = sample.run(written, "unit/*")

    assert len(written) > 10 and report.findings == ()
    assert [(c.outcome, c.reason) for c in report.cells] == [(Outcome.PASSED, "14 tests passed")]


@pytest.fixture
def clone(sample, tmp_path):
    sample.propose(
        sample.push_starting_with("priority = int(priority)")
        | {UNIT_TESTS: sample.read("main", UNIT_TESTS) + SPARSE_TEST}
    )
    sample.git("clone", "--quiet", "--branch", "change", ".", str(tmp_path / "clone"))
    return tmp_path / "clone"


def apply(repository, *more):
    options = ["--repo", str(repository), "--base", "origin/main", "--static", "--apply"]
    return main(["review", *options, *more])


def test_apply_keeps_uncommitted_edits_and_writes_once(clone, capsys):
    file, code = clone / UNIT_TESTS, (clone / KVSTORE).read_bytes()
    file.write_text(mine := file.read_text() + "\n\nUNCOMMITTED = 1\n")

    assert (apply(clone), apply(clone)) == (0, 0)

    assert file.read_text().startswith(mine)
    assert file.read_text().count("def test_dense_push_pull_local(") == 1
    assert (clone / KVSTORE).read_bytes() == code
    output = capsys.readouterr()
    assert "It was not run: `--static` runs nothing." in " ".join(output.out.split())
    assert "(not run)" in output.err and "already has" in output.err


def test_apply_refuses_what_it_cannot_do_safely(clone, sample, tmp_path, capsys):
    assert apply(sample.path, "--base", "main", "--head", "change") == 2
    assert "needs a working tree" in capsys.readouterr().err
    assert apply(clone, "--head", "origin/main") == 2
    assert "Check that commit out first" in capsys.readouterr().err

    (elsewhere := tmp_path / "elsewhere.py").write_text("")
    (clone / UNIT_TESTS).unlink()
    (clone / UNIT_TESTS).symlink_to(elsewhere)
    assert apply(clone) == 2
    assert elsewhere.read_text() == ""
