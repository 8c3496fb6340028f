"""The bot's own suite, on real MXNet. `benchmarks/seeded_faults.py` tries many more faults."""

import pytest

from checks.model.results import Cause
from checks.verdict.conclude import Verdict

pytestmark = pytest.mark.usefixtures("sandbox")


@pytest.mark.long
def test_suite_passes_a_harmless_change(sample):
    cells = ("conformance/backends", "conformance/device", "conformance/dist_sync/lowered")
    report = sample.run(sample.harmless_change(), *cells)
    assert report.verdict is Verdict.PASSED, report.cells
    assert [cell.outcome for cell in report.cells] == ["passed"] * 3


@pytest.mark.recorded
def test_fault_that_needs_three_devices_is_found_and_shrunk(sample):
    fault = sample.push_starting_with(
        "if isinstance(key, str) and isinstance(value, list) and len(value) > 2:",
        "    value = value[:2]",
    )
    report = sample.run(fault, "conformance/device")
    [finding] = [finding for finding in report.findings if finding.rule == "test-failure"]
    assert (report.cells[0].cause, finding.in_diff) == (Cause.NEW, True)
    assert "on 3 device(s)\ninit(k" in finding.detail
    assert finding.detail.count("push(") == 1
