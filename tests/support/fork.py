"""A small fork of MXNet. It adds a store, a type of compression and a role, all in Python."""

STORE, HUB = "python/mxnet/kvstore/relay.py", "python/mxnet/kvstore/hub.py"
SETTINGS = """
[stores.relay]
launch = "star"

[compressions.sign]
stores = ["relay"]
residual = true

[launches.star]
environment = { HUB_PORT = "{port:hub}", RANKS = "{workers}" }
roles.hub = { module = "mxnet.kvstore.hub" }
roles.rank = { count = 2, tests = true, environment = { RANK = "{index}" } }
"""
_HUB = '''\
"""The role that adds up what the ranks send. It serves while it is imported."""
import os
from multiprocessing.connection import Listener


def serve(ranks):
    listener = Listener(("127.0.0.1", int(os.environ["HUB_PORT"])), backlog=ranks)
    links = sorted(((link.recv(), link) for link in (listener.accept() for _ in range(ranks))))
    while True:
        try:
            parts = [link.recv() for _, link in links]
        except EOFError:
            return
        total = sum(parts[1:], parts[0])
        for _, link in links:
            link.send(total)


serve(int(os.environ["RANKS"]))
'''
_STORE = '''\
"""A store whose ranks exchange their sums through a hub."""
import os
import time
from multiprocessing.connection import Client

import numpy as np

from .base import KVStoreBase


def _listed(thing):
    return list(thing) if isinstance(thing, (list, tuple)) else [thing]


def _by_key(keys, arrays):
    return zip(_listed(keys), map(_listed, arrays if isinstance(keys, (list, tuple)) else [arrays]))


@KVStoreBase.register
class Relay(KVStoreBase):
    def __init__(self):
        self._values, self._owed, self._compresses, self._hub = {}, {}, False, None
        while self._hub is None:
            try:
                self._hub = Client(("127.0.0.1", int(os.environ["HUB_PORT"])))
            except ConnectionRefusedError:
                time.sleep(0.05)
        self._hub.send(self.rank)

    def _summed(self, array):
        self._hub.send(array)
        return self._hub.recv()

    def _compressed(self, key, gradient):
        owed = self._owed.get(key, 0) + gradient
        sent = np.sign(owed) * np.abs(owed).mean()
        self._owed[key] = owed - sent
        return sent

    def set_gradient_compression(self, compression_params):
        self._compresses = compression_params["type"] == "sign"

    def init(self, key, value):
        for one, arrays in _by_key(key, value):
            first = arrays[0].asnumpy()
            self._values[one] = self._summed(first if self.rank == 0 else np.zeros_like(first))

    def push(self, key, value, priority=0):
        for one, arrays in _by_key(key, value):
            gradient = sum(array.asnumpy() for array in arrays)
            if self._compresses:
                gradient = self._compressed(one, gradient)
            self._values[one] = self._summed(gradient)

    def pull(self, key, out=None, priority=0, ignore_sparse=True):
        for one, arrays in _by_key(key, out):
            for array in arrays:
                array[:] = self._values[one]

    def pushpull(self, key, value, out=None, priority=0):
        self.push(key, value)
        self.pull(key, value if out is None else out)

    def broadcast(self, key, value, out, priority=0):
        self.init(key, value)
        self.pull(key, out)

    @staticmethod
    def is_capable(capability):
        return False

    @property
    def type(self):
        return "relay"

    @property
    def rank(self):
        return int(os.environ["RANK"])

    @property
    def num_workers(self):
        return int(os.environ["RANKS"])
'''


def make_fork(sample, settings=SETTINGS):
    package = "python/mxnet/kvstore/__init__.py"
    imports = sample.read("main", package) + "from . import relay\n"
    sample.extend_main({package: imports, STORE: _STORE, HUB: _HUB})
    # The sample's own settings switch these cells off.
    sample.extend_main({".kvbot.toml": f"{settings}\n[coverage]\nenabled = false\n"})


def edited(sample, path, old, new):
    text = sample.read("main", path)
    assert old in text
    return {path: text.replace(old, new, 1)}
