"""The tests that conformance failures hand over."""

import pytest

from bot.demo.repository import UNIT_TESTS
from checks.coverage.generation.regressions import is_plain
from checks.model.behaviours import Proof
from checks.model.results import Outcome


@pytest.mark.parametrize(
    ("body", "accepted"),
    [
        ("kv = mx.kv.create('local')\nkv.init(0, mx.nd.full((2,), -1))", True),
        ("if kv.rank == 0:\n    kv.push(0, [mx.nd.array([1]).tostype('row_sparse')])", True),
        ("", False),
        ("kv.init(", False),
        ("import os", False),
        ("os.remove('a')", False),
        ("kv = os\nkv.remove('a')", False),
        ("kv = np.load('a')", False),
    ],
)
def test_only_calls_of_a_store_are_taken_from_a_cell(body, accepted):
    assert is_plain(body) is accepted


@pytest.mark.long
@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize(
    "kind",
    ["v.stype == 'default' and v.size > 200", "v.stype == 'row_sparse'"],
    ids=["dense", "sparse"],
)
@pytest.mark.recorded
def test_the_patch_of_a_conformance_failure_makes_the_repository_catch_it(sample, kind):
    fault = sample.push_starting_with(
        "if not isinstance(key, list) and isinstance(value, list) and len(value) == 3:",
        "    v = value[0]",
        # A shorter list could crash MXNet, which sizes its buffers at the first push.
        f"    value = [v.zeros_like().tostype(v.stype) if {kind} else v] + value[1:]",
    )
    [finding] = sample.run(fault, "conformance/local").failures
    assert (finding.test.proof, finding.test.path) == (Proof.FINDS_A_BUG, UNIT_TESTS)
    assert len(finding.test.source.splitlines()) < 20 and "'" not in finding.test.source

    patched = sample.apply("change", finding.patch, UNIT_TESTS).decode()
    [cell] = sample.run(fault | {UNIT_TESTS: patched}, "unit/test_kvstore").cells
    assert (cell.outcome, [f.test for f in cell.failures]) == (Outcome.FAILED, [finding.test.name])
