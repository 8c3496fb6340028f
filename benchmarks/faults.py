"""Small edits to MXNet 1.9.1's `kvstore.py`: faults, and changes that keep its behaviour."""

from dataclasses import dataclass

KVSTORE = "python/mxnet/kvstore/kvstore.py"


@dataclass(frozen=True)
class Edit:
    """Replaces the first `old` in a function's code, or with no `old` adds `new` at its start."""

    function: str
    new: str
    old: str = ""
    path: str = KVSTORE

    def applied_to(self, text: str) -> str:
        start = text.index(f"def {self.function}(")
        body = text.index(":\n", start) + 2
        if text[body:].lstrip().startswith('"""'):
            body = text.index('"""\n', text.index('"""', body) + 3) + 4
        if not self.old:
            added = "".join(f"        {line}\n" for line in self.new.splitlines())
            return text[:body] + added + text[body:]
        at = text.index(self.old, body)
        return text[:at] + self.new + text[at + len(self.old) :]


def _when_pushing(condition: str, value: str, function: str = "push") -> Edit:
    """Changes each dense array `v` of a single key's value that meets the condition."""
    return Edit(
        function,
        f"alter = lambda v: {value} if v.stype == 'default' and {condition} else v\n"
        "if isinstance(value, NDArray):\n"
        "    value = alter(value)\n"
        "elif isinstance(key, (int, str)):\n"
        "    value = [alter(v) for v in value]",
    )


_ONE_KEY = "isinstance(key, (int, str)) and isinstance(value, list)"
FAULTS = {
    "push drops devices past four": Edit("push", f"if {_ONE_KEY}:\n    value = value[:4]"),
    "push drops the eighth device": Edit("push", f"if {_ONE_KEY}:\n    value = value[:7]"),
    "push repeats the first device": Edit(
        "push", f"if {_ONE_KEY}:\n    value = value[:1] * len(value)"
    ),
    "push sorts keys but not values": Edit(
        "push", "if isinstance(key, list):\n    key = sorted(key)"
    ),
    "push halves large arrays": _when_pushing("v.size >= 1000000", "v / 2"),
    "push rounds float64": _when_pushing(
        "v.dtype.__name__ == 'float64'", "v.astype('float32').astype('float64')"
    ),
    "push clips float16": _when_pushing("v.dtype.__name__ == 'float16'", "v.clip(0, 9)"),
    "push flips arrays of many dimensions": _when_pushing("v.ndim > 5", "v.flip(0)"),
    "push averages over workers": _when_pushing("self.num_workers > 1", "v / self.num_workers"),
    "push of rank 1 is lost": _when_pushing("self.rank == 1", "v * 0"),
    "asynchronous push is doubled": _when_pushing("'async' in self.type", "v * 2"),
    "pushpull is doubled on p3": _when_pushing("self._is_p3", "v * 2", "pushpull"),
    "init rounds to float16": Edit(
        "init",
        "if isinstance(value, NDArray) and value.stype == 'default':\n"
        "    value = value.astype('float16').astype(value.dtype)",
    ),
    "pull fills only the first output": Edit(
        "pull", "if isinstance(key, str) and isinstance(out, list):\n    out = out[:1]"
    ),
    "pull always ignores sparse outputs": Edit("pull", "ignore_sparse = True"),
    "pushpull ignores out": Edit("pushpull", "key, value)", "key, out)"),
    "pushpull swaps value and out": Edit("pushpull", "couts, cvals, ", "cvals, couts, "),
    "broadcast counts the wrong keys": Edit("broadcast", "len(cvkeys)), cok", "len(cokeys)), cok"),
    "row_sparse_pull skips a copy": Edit("row_sparse_pull", "out[2:]", "out[1:]"),
    "row_sparse_pull reverses row ids": Edit(
        "row_sparse_pull", "key, row_ids[::-1])", "key, row_ids)"
    ),
    "compression loses its threshold": Edit(
        "set_gradient_compression", "compression_params = {'type': compression_params['type']}"
    ),
    "compression is accepted by a local store": Edit(
        "set_gradient_compression", "'local' in", "'device' in"
    ),
    "servers lose the learning rate": Edit(
        "set_optimizer", "if 'dist' in self.type:\n    optimizer.lr = 0.01"
    ),
    "servers are not told of multi-precision": Edit(
        "set_optimizer", "if False:", "if optimizer.multi_precision:"
    ),
    "a second optimizer is ignored": Edit("set_optimizer", "if self._updater:\n    return"),
    "states are saved without the optimizer": Edit(
        "save_optimizer_states", "states(False)", "states(dump_optimizer)"
    ),
    "states are not loaded": Edit("load_optimizer_states", "len(", "self._updater.set_states("),
    "every rank is 0": Edit("rank", "return 0", "return rank.value"),
    "num_workers is 1": Edit("num_workers", "return 1", "return size.value"),
    "the barrier does not wait": Edit("_barrier", "return"),
}
HARMLESS = {
    "priority is converted": Edit("push", "priority = int(priority)"),
    "values are copied": _when_pushing("True", "v.copy()"),
    "an assertion gets a message": Edit(
        "pull", "assert out is not None, 'out is needed'", "assert(out is not None)"
    ),
    "a file is closed": Edit(
        "load_optimizer_states",
        "with open(fname, 'rb') as saved:\n            self._updater.set_states(saved.read())",
        "self._updater.set_states(open(fname, 'rb').read())",
    ),
    "an error gets a narrower type": Edit("set_gradient_compression", "ValueError(", "Exception("),
}
