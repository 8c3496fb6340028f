"""Lets every recipe of a cell use the one distributed store that a process can have."""

from __future__ import annotations

import gc
from collections.abc import Callable
from functools import partial
from typing import Any

_KEYED = ("init", "push", "pull", "pushpull", "broadcast", "row_sparse_pull")
_TABLES_BY_KEY = ("idx2name", "lr_mult", "wd_mult")
_KEYS_PER_RECIPE = 16


class SharedStore:
    """A real distributed store, which `create` gives again, and whose keys can be made new.

    Trainer and Module choose their own keys, and a server cannot forget one. So each recipe's keys
    are moved to numbers of their own. Names are numbered in order, as the library does it.
    """

    def __init__(self, mx: Any, kind: str, store: Any) -> None:
        self._mx = mx
        self.store = store
        self._first = 0
        self._numbers: dict[str, int] = {}
        self._is_inside = False
        self._last_call = ""
        self._create = create = mx.kv.create
        mx.kv.create = lambda name="local": store if name == kind else create(name)
        for name in filter(partial(hasattr, store), _KEYED):
            setattr(store, name, partial(self._call, name, getattr(store, name)))
        store.set_optimizer = partial(self._set_optimizer, store.set_optimizer)

    def renew_keys(self) -> None:
        self._first += _KEYS_PER_RECIPE
        self._numbers = {}

    def close(self) -> None:
        """A store that is never freed does not leave its job, and aborts the process at exit."""
        self._mx.kv.create = self._create
        for name in (*_KEYED, "set_optimizer"):
            vars(self.store).pop(name, None)
        del self.store
        gc.collect()

    def _call(self, name: str, method: Callable[..., Any], key: Any, *args: Any, **kw: Any) -> Any:
        if self._is_inside:
            return method(key, *args, **kw)
        self._is_inside = True
        try:
            return method(self._moved(key), *args, **kw)
        finally:
            self._is_inside = False
            # MXNet's first push races with the pull that a broadcast ends in. Before 1.7 there is
            # no such method, and its users call `init` and `pull` themselves.
            if name == "broadcast" or (self._last_call, name) == ("init", "pull"):
                self._mx.nd.waitall()
            self._last_call = name

    def _moved(self, key: Any) -> Any:
        if isinstance(key, (list, tuple)):
            return [self._moved(one) for one in key]
        number = self._numbers.setdefault(key, len(self._numbers)) if isinstance(key, str) else key
        return self._first + number

    def _set_optimizer(self, method: Callable[[Any], None], optimizer: Any) -> None:
        for table in (getattr(optimizer, name) for name in _TABLES_BY_KEY):
            table.update({self._moved(k): v for k, v in table.items() if isinstance(k, int)})
        method(optimizer)
