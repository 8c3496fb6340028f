"""The test of gradient compression, against a model that keeps each sender's residual."""

from collections.abc import Iterator

from checks.coverage.generation.style import Sketch, indented
from checks.coverage.generation.texts.scenario import Scenario

_SUMMARY = "Checks that gradients are quantised, and that what is left over is sent later."


def compression(scenario: Scenario) -> Sketch:
    # Several values are packed into one, and an odd number of them leaves the last part empty.
    small, own = (7, 5), {"type": "2bit", "threshold": 2.0}
    cases = [({"type": "2bit"}, small), (own, small), (own, scenario.style.large)]
    if scenario.one_bit:
        cases.append(({"type": "1bit", "threshold": 0.25}, small))
    return scenario.sketch(
        _SUMMARY, {"settings, shape": cases}, list(_body(scenario)), first_key=3000
    )


def _body(scenario: Scenario) -> Iterator[str]:
    """A store in one process compresses each device's gradient, and a worker compresses its own."""
    on_servers = scenario.is_distributed
    senders = "kv.num_workers" if on_servers else "devices" if scenario.style.gpu_count else "3"
    yield from scenario.new_store()
    yield "kv.set_gradient_compression(settings)"
    if on_servers:
        yield "kv.set_optimizer(mx.optimizer.SGD(learning_rate=1.0))"
        yield "key, out, wanted = next(unused), mx.nd.zeros(shape), 0"
    else:
        yield "key, out = 3, mx.nd.zeros(shape)"
    yield "kv.init(key, mx.nd.zeros(shape))"
    yield "threshold, owed = settings.get('threshold', 0.5), 0"
    steps = f"{scenario.random}.randint(-24, 24, (3, {senders}) + shape) / 8.0"
    has_both = len(scenario.operations) > 1
    yield f"for step, grads in enumerate({steps}):" if has_both else f"for grads in {steps}:"
    yield "    owed = owed + grads"
    yield "    sent = np.sign(owed) * threshold * (abs(owed) >= threshold)"
    if scenario.one_bit:
        yield "    if settings['type'] == '1bit':"
        yield "        sent = np.where(owed > threshold, 1, -1)"
    if on_servers:
        yield "    owed, wanted = owed - sent, wanted - sent.sum(axis=0)"
    else:
        yield "    owed, wanted = owed - sent, sent.sum(axis=0)"
        yield f"    values = [mx.nd.array(g, {scenario.device}) for i, g in enumerate(grads)]"
    yield from indented(_exchange(scenario))
    yield f"    {scenario.compared('out', 'wanted')}"


def _exchange(scenario: Scenario) -> list[str]:
    values = "mx.nd.array(grads[kv.rank])" if scenario.is_distributed else "values"
    push, pull = f"kv.push(key, {values})", "kv.pull(key, out=out)"
    together = f"kv.pushpull(key, {values}, out=out)"
    if not scenario.stores[0].is_synchronous:
        wait = ["mx.nd.waitall()", "kv._barrier()"]
        return [push, *wait, pull, *wait]
    if len(scenario.operations) > 1:
        return ["if step % 2:", *indented([together]), "else:", *indented([push, pull])]
    return [push, pull] if "push" in scenario.operations else [together]
