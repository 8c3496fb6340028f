"""Whether the default plan blames real bugs of MXNet's history, put back on 1.9.1.

usage: ./dev bench real_bugs PATH/TO/CLONE/OF/apache/mxnet

Each is named by the pull request or commit that fixed it. Exits 1 if too few are blamed.
"""

import sys
from functools import partial

from faults import Edit
from matrix import Fork, fork_from_arguments
from serving import judge

from checks.plan.planner import Hardware, plan_cells

LEAST_SHARE = 0.9
# These run first, since one cell that blames a bug is enough.
LIKELIEST = ("conformance/training/local", "conformance/training/dist_sync")
_trainer, _parameter, _module, _model, _optimizer = (
    partial(Edit, path=f"python/mxnet/{name}.py")
    for name in (
        "gluon/trainer",
        "gluon/parameter",
        "module/module",
        "model",
        "optimizer/optimizer",
    )
)
_MAKE_STORE = "if not self._kv_initialized:\n            self._init_kvstore()\n"
_MAKE_KEYS = "        if self._params_to_init:\n            self._init_params()\n"
BUGS = {
    "17199: a sparse gradient with no store raises": _trainer(
        "_init_kvstore", "if not", "if kvstore is not None and not"
    ),
    "17068: keys follow each rank's own order": _trainer(
        "__init__", "params.keys()", "sorted(list(params.keys()))"
    ),
    "14703: an optimizer object gets no names": _module(
        "init_optimizer", "if False:", "if not optimizer.idx2name:"
    ),
    "14593: an optimizer object's rescale_grad is lost": _trainer(
        "__init__", "optimizer_params.get('rescale_grad', 1.0)", "self._optimizer.rescale_grad"
    ),
    "14377: each device counts as another update": _optimizer("_set_current_context", "return"),
    "13721: loading states loses the multipliers": _trainer(
        "load_states",
        "if self._update_on_kvstore:\n            self._optimizer.param_dict = param_dict",
        "self._optimizer.param_dict = param_dict",
    ),
    "12786: servers get the optimizer before the batch size": _trainer(
        "step",
        "if not self._kv_initialized:\n"
        "    self._init_kvstore()\n"
        "    self._optimizer.rescale_grad = self._scale / batch_size",
    ),
    "11266: a local store is chosen for no parameters": _trainer(
        "_init_kvstore", "{})", "          arg_arrays)"
    ),
    "11001: the store keeps a weight that was replaced": _parameter(
        "set_data", "pass", "self._trainer._reset_kvstore()"
    ),
    "10983: an optimizer is saved with its parameters": _optimizer(
        "__getstate__", "pass", "del ret['param_dict']"
    ),
    # At that time, the attribute did not exist until the store did.
    "10559: states cannot be saved before the first step": _trainer(
        "save_states",
        "if not self._kv_initialized:\n            del self._update_on_kvstore\n",
        _MAKE_STORE + _MAKE_KEYS,
    ),
    "9224: states are loaded before there is a store": _trainer(
        "load_states", "\n", _MAKE_STORE + _MAKE_KEYS
    ),
    "7654: only SGD keeps a float32 copy": _optimizer(
        "__call__",
        "self.optimizer.multi_precision &= isinstance(self.optimizer, SGD)",
    ),
    "7585: the updater gets str keys as bytes": _optimizer(
        "__call__", "if False:", "if isinstance(idx, bytes):"
    ),
    "6731: loaded states stay on the first device": _optimizer(
        "sync_state_context", "return state"
    ),
    "5522: the store is given stale weights": _module(
        "init_optimizer", "if False:", "if self._params_dirty:"
    ),
    "2366: names are not given for each device": _model("fit", "[i]", "[i*len(self.ctx)+k]"),
    "4c336d27c4: the batch of one rank is taken for the whole": _module(
        "init_optimizer", "pass", "batch_size *= kvstore.num_workers"
    ),
}


def catcher(fork: Fork, bug: Edit) -> str | None:
    planned = [cell.id for cell in plan_cells(fork.scope(bug), Hardware()).runnable]
    for cell_id in sorted(
        planned, key=lambda name: (name not in LIKELIEST, "training" not in name)
    ):
        for cell in fork.review(bug, cell_id).cells:
            if cell.is_blamed:
                return f"{cell.id}: {cell.failures[0].test}: {cell.failures[0].error[:70]}"
    return None


def main() -> int:
    blamed = 0
    with fork_from_arguments(__doc__) as fork:
        for name, bug in BUGS.items():
            found = catcher(fork, bug)
            blamed += bool(found)
            print(f"{name}\n    {found or 'MISSED'}", flush=True)
    is_met = blamed >= LEAST_SHARE * len(BUGS)
    return int(not judge("Bugs blamed", f"{blamed} of {len(BUGS)}", f"{LEAST_SHARE:.0%}", is_met))


if __name__ == "__main__":
    sys.exit(main())
