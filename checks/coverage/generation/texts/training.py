"""The tests of updates, by a store's optimizer and through a Trainer, against SGD in numpy."""

from collections.abc import Iterator

from checks.coverage.generation.style import Sketch, indented
from checks.coverage.generation.texts.scenario import SMALL, Scenario

# Each step is too small for float16, so that only a master copy in float32 follows the model.
_PRECISIONS = [("float32", 1e-5), ("float16", 2e-3)]


def optimizer(scenario: Scenario) -> Sketch:
    if scenario.is_distributed:
        summary = (
            "Checks SGD with momentum on the servers, also on float16 that overflows in a sum."
        )
        cases = {"dtype, atol": _PRECISIONS}
        return scenario.sketch(summary, cases, list(_optimizer(scenario)), first_key=4000)
    summary = "Checks SGD with momentum as it is replaced, saved, and loaded into a new store."
    keys = {"key, dump_optimizer": [(3, False), ("a", True)]}
    return scenario.sketch(
        summary, {**keys, "dtype, atol": _PRECISIONS}, list(_optimizer(scenario))
    )


def _optimizer(scenario: Scenario) -> Iterator[str]:
    on_servers = scenario.is_distributed
    scale, senders = ("6e4", "kv.num_workers") if on_servers else ("2.0", "2")
    yield "def sgd(rate):"
    yield "    return mx.optimizer.SGD(learning_rate=rate, momentum=0.5, wd=0.25,"
    yield f"{' ' * 28}rescale_grad=1 / {scale}, multi_precision=dtype == 'float16')"
    yield from scenario.new_store()
    if on_servers:
        yield "key = next(unused)"
    yield f"out = mx.nd.array({scenario.random}.uniform(1.1, 1.9, {SMALL}), dtype=dtype)"
    yield "kv.init(key, out.copy())"
    yield "for rate in [1e-4, 2e-4]:"
    yield "    kv.set_optimizer(sgd(rate))"
    yield "    weight, velocity = out.asnumpy().astype('float64'), 0"
    yield "    for step in range(20):"
    if not on_servers:
        yield "        if step == 10:"
        yield from indented(_resuming(scenario), 3)
    draw = f"{scenario.random}.uniform(0.6, 1, ({senders}, {SMALL[0]}, {SMALL[1]}))"
    yield f"        grads = {draw}"
    if on_servers:
        yield f"        kv.push(key, mx.nd.array(grads[kv.rank] * {scale}, dtype=dtype))"
    else:
        each = f"mx.nd.array(g * {scale}, {scenario.device}, dtype) for i, g in enumerate(grads)"
        yield f"        kv.push(key, [{each}])"
    yield "        kv.pull(key, out=out)"
    yield "        velocity = 0.5 * velocity - rate * (grads.sum(axis=0) + 0.25 * weight)"
    yield "        weight = weight + velocity"
    yield f"        {scenario.compared('out', 'weight', 'atol')}"


def _resuming(scenario: Scenario) -> Iterator[str]:
    yield "with tempfile.TemporaryDirectory() as folder:"
    yield "    kv.save_optimizer_states(folder + '/states', dump_optimizer)"
    yield from indented(scenario.new_store())
    yield "    kv.init(key, out)"
    yield "    kv.set_optimizer(sgd(1.0 if dump_optimizer else rate))"
    yield "    kv.load_optimizer_states(folder + '/states')"


def trainer(scenario: Scenario) -> Sketch:
    summary = "Checks that a Trainer moves every copy of each weight as the whole batch would."
    cases = {} if scenario.is_distributed else {"on_store, devices": [(True, 2), (False, 3)]}
    return scenario.sketch(summary, cases, list(_trainer(scenario)))


def _trainer(scenario: Scenario) -> Iterator[str]:
    on_servers = scenario.is_distributed
    devices = "2" if on_servers else "devices"
    store, on_store = ("kv", "True") if on_servers else (scenario.store, "on_store")
    yield f"params = [mx.gluon.Parameter(name, shape={SMALL}) for name in 'ba']"
    yield "for param in params:"
    contexts = f"[{scenario.device} for i in range({devices})]"
    yield f"    param.initialize(mx.init.Constant(1), {contexts})"
    yield "trainer = mx.gluon.Trainer(params, 'sgd', {'learning_rate': 0.1, 'momentum': 0.5},"
    yield f"                           kvstore={store}, update_on_kvstore={on_store})"
    yield "weights, velocity = 1, 0"
    workers = "kv.num_workers, " if on_servers else ""
    axes = f"3, {workers}2, {devices}, {SMALL[0]}, {SMALL[1]}"
    yield f"for grads in {scenario.random}.uniform(-1, 1, ({axes})):"
    yield "    with mx.autograd.record():"
    mine = "grads[kv.rank]" if on_servers else "grads"
    yield f"        losses = [w * mx.nd.array(g, w.context) for p, own in zip(params, {mine})"
    yield "                  for w, g in zip(p.list_data(), own)]"
    yield "    mx.autograd.backward(losses)"
    yield "    trainer.step(4)"
    yield f"    velocity = 0.5 * velocity - 0.1 * grads.sum(axis={(0, 2) if on_servers else 1}) / 4"
    yield "    weights = weights + velocity"
    yield "    for w, wanted in [(w, v) for p, v in zip(params, weights) for w in p.list_data()]:"
    yield f"        {scenario.compared('w', 'wanted', '1e-5')}"
