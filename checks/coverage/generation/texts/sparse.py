"""The test of row_sparse values, in which each sender and each reader has other rows."""

from collections.abc import Iterator

from checks.coverage.generation.style import Sketch
from checks.coverage.generation.texts.scenario import Scenario

_SUMMARY = "Checks that row_sparse values add up, and that a pull gives just the rows asked for."


def sparse(scenario: Scenario) -> Sketch:
    large = scenario.style.large
    if scenario.is_distributed:
        cases = [("float32", (6, 3)), ("float16", (6, 2, 2)), ("float32", large)]
        return scenario.sketch(_SUMMARY, {"dtype, shape": cases}, list(_on_servers(scenario)), 2000)
    mixed = [(3, "float32", (6, 3), 3), ("a", "float16", (6, 2, 2), 5), (3, "float64", large, 2)]
    if scenario.style.gpu_count:
        return scenario.sketch(
            _SUMMARY, {"key, dtype, shape": [mixed[0][:3]]}, list(_alone(scenario))
        )
    return scenario.sketch(_SUMMARY, {"key, dtype, shape, devices": mixed}, list(_alone(scenario)))


def _data(scenario: Scenario, senders: str) -> Iterator[str]:
    yield f"data = {scenario.random}.randint(1, 9, ({senders} + 1,) + shape)"
    # A server must start with every row.
    yield f"for i, part in enumerate({'data[1:]' if scenario.is_distributed else 'data'}):"
    yield "    part[i % 3::3] = 0"


def _alone(scenario: Scenario) -> Iterator[str]:
    yield from _data(scenario, "devices")
    yield "def arrays(data):"
    yield f"    return [mx.nd.array(a, {scenario.device}, dtype).tostype('row_sparse')"
    yield "            for i, a in enumerate(data)]"
    yield from scenario.new_store()
    yield "kv.init(key, arrays(data)[0])"
    yield "for stored in [data[0], data[1:].sum(axis=0)]:"
    yield "    # One list of rows for all devices, then one for each."
    yield "    for ids in [[[4, 1, 4]], [[5, i % 5, 2] for i in range(devices)]]:"
    yield "        outs = arrays(data[1:])"
    yield "        kv.row_sparse_pull(key, out=outs, row_ids=[mx.nd.array(r) for r in ids])"
    yield "        for out, rows in zip(outs, ids * devices):"
    yield "            wanted = np.zeros(shape)"
    yield "            wanted[rows] = stored[rows]"
    yield f"            {scenario.compared('out', 'wanted')}"
    yield "    kv.push(key, arrays(data[1:]))"


def _on_servers(scenario: Scenario) -> Iterator[str]:
    yield from _data(scenario, "kv.num_workers")
    yield "start, out, *values = [mx.nd.array(a, dtype=dtype).tostype('row_sparse')"
    yield "                       for a in [data[0], *data]]"
    yield "key, rows, wanted = next(unused), [shape[0] - 1, kv.rank % 5, 2, 2], np.zeros(shape)"
    yield "kv.set_optimizer(mx.optimizer.SGD(learning_rate=1.0))"
    yield "kv.init(key, start)"
    yield "kv.push(key, values[kv.rank])"
    if not all(store.is_synchronous for store in scenario.stores):
        yield "mx.nd.waitall()"
        yield "kv._barrier()  # an asynchronous store does not wait for the other workers"
    yield "kv.row_sparse_pull(key, out=out, row_ids=mx.nd.array(rows, dtype='int64'))"
    yield "wanted[rows] = (data[0] - data[1:].sum(axis=0))[rows]"
    yield scenario.compared("out", "wanted")
