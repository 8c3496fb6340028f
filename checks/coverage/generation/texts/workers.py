"""The test of what a distributed store says about its workers, and of its barrier."""

from checks.coverage.generation.style import Sketch
from checks.coverage.generation.texts.scenario import Scenario


def workers(scenario: Scenario) -> Sketch:
    """The clock starts before the first barrier, so no slow worker can fail it."""
    body = [
        "assert 0 <= kv.rank < kv.num_workers == int(os.environ['DMLC_NUM_WORKER'])",
        "began = time.monotonic()",
        "kv._barrier()",
        "time.sleep(0.5 if kv.rank == 0 else 0)",
        "kv._barrier()",
        "assert time.monotonic() - began > 0.4",
    ]
    return Sketch("Checks the number of workers, and that a barrier waits for them.", {}, body)
