"""The signs by which code shows that it uses a store: its words, its names and its calls."""

import ast
import re
from collections.abc import Iterable
from enum import Flag, auto
from functools import lru_cache
from pathlib import PurePosixPath

from checks.analysis.python.module import last_name
from checks.mxnet.stores import BACKENDS


class Sign(Flag):
    """What a piece of code does that bears on whether it uses a store."""

    NONE = 0
    STORE = auto()
    TRAINER = auto()
    MODULE = auto()
    OPTIMIZER = auto()
    # Any part of Horovod's or BytePS's binding to MXNet, and those parts that exchange arrays.
    BACKEND = auto()
    BACKEND_TRAINER = auto()
    # A module makes its store only when it gets an optimizer.
    FITS = auto()
    # Several devices, sparse data or a named store. Without one, MXNet trains with no store.
    SPREAD = auto()
    DISTRIBUTED = auto()
    # A call or a keyword that only a store or its client takes, and one that others take too.
    OWN_CALL = auto()
    LIKELY_CALL = auto()


HOLDS_A_STORE = Sign.STORE | Sign.TRAINER | Sign.MODULE | Sign.BACKEND_TRAINER

_MODULE = r"(?!Cuda)\w*Module|FeedForward|\w*Estimator"
# Through these, MXNet's own code makes a store and calls it.
CLIENT = re.compile(rf"Trainer|{_MODULE}")
_MXNET, _BINDING = r"mxnet(\.\w+)*", rf"({'|'.join(BACKENDS)})\.mxnet"
_NAMES = {
    Sign.STORE: rf"{_MXNET}\.(kv|\w*(?i:kvstore)\w*)",
    Sign.TRAINER: rf"{_MXNET}\.Trainer",
    Sign.MODULE: rf"{_MXNET}\.({_MODULE})",
    Sign.OPTIMIZER: r"mxnet\.optimizer",
    Sign.BACKEND: _BINDING,
    Sign.BACKEND_TRAINER: rf"{_BINDING}\.(Distributed\w+|broadcast_parameters)",
}
_OWN_METHODS = (
    *("pushpull", "row_sparse_pull", "set_gradient_compression", "allreduce_grads"),
    *("init_optimizer", "save_optimizer_states", "load_optimizer_states"),
)
_LIKELY_METHODS = ("push", "pull", "broadcast", "set_optimizer", "step")
_OWN_KEYWORDS = ("kvstore", "update_on_kvstore", "compression_params")
_DEVICES = ("cpu", "gpu", "cpu_pinned", "Context", "Device")
_TELLING_NODES = {
    *(ast.Constant, ast.Attribute, ast.Call, ast.keyword),
    *(ast.List, ast.Tuple, ast.ListComp, ast.GeneratorExp),
}
_DISTRIBUTED = re.compile(r"dist(_device)?_a?sync(_device)?")

# These spare parsing: code without the words has none of the signs that the question needs.
WORDS_OF_A_HOLDER = re.compile(
    "kv|KV|Trainer|Module|FeedForward|Estimator|Distributed|broadcast_parameters"
)
_CALLED = "|".join((*_OWN_METHODS, *_LIKELY_METHODS))
WORDS_OF_A_USER = re.compile(
    rf"{WORDS_OF_A_HOLDER.pattern}|compression_params"
    rf"|\.\s*(?:(?:rank|push|pull)\b|(?:{_CALLED})\s*\()".encode()
)
WORDS_OF_A_TEST = re.compile(
    rb"\.kv\b|import[^\n]*\bkv\b|kvstore|KVStore|Trainer|init_optimizer|\.fit\b"
)
WORDS_OF_A_PROJECTS_TEST = re.compile(rf"ptimizer|({'|'.join(BACKENDS)})\b.*\bmxnet".encode())
_KVSTORE = re.compile(
    rb"kv_?store|(?:mx|mxnet)\.kv\b|from\s+mxnet\s+import\b[^\n]*\bkv\b"
    rb"|kv\.(?:create|push|pull|pushpull|row_sparse_pull)\("
)


def with_line_feeds(content: bytes) -> bytes:
    """The text for searching. Python ends a line at a carriage return too, and patterns do not."""
    return b"\n".join([*content.splitlines(), b""]) if b"\r" in content else content


def names_kvstore(path: str, content: bytes) -> bool:
    """Whether the word is in a file's name or its code. In MXNet's tree, it means nothing else."""
    if "kvstore" in PurePosixPath(path).name.lower():
        return True
    lowered, stop = with_line_feeds(content).lower(), 0
    while (found := lowered.find(b"kv", stop)) >= 0:
        start = lowered.rfind(b"\n", 0, found) + 1
        stop = lowered.find(b"\n", found) % (len(lowered) + 1)
        line = lowered[start:stop]
        if not line.lstrip().startswith(b"#") and _KVSTORE.search(line):
            return True
    return False


def signs_of(names: Iterable[str], nodes: Iterable[ast.AST] = ()) -> Sign:
    """Of some code, given its nodes and the full names that it uses, such as `mxnet.kv.create`."""
    signs = Sign.NONE
    telling = (node for node in nodes if type(node) in _TELLING_NODES)
    for sign in {*map(_sign_of_name, names), *map(_sign_of_node, telling)}:
        signs |= sign
    return signs


@lru_cache(maxsize=4096)
def _sign_of_name(name: str) -> Sign:
    if "mxnet" not in name:
        return Sign.NONE
    found = (sign for sign, pattern in _NAMES.items() if re.match(rf"{pattern}(\.|$)", name))
    return Sign(sum(sign.value for sign in found))


def _sign_of_node(node: ast.AST) -> Sign:
    match node:
        case ast.Constant(str(text)) if _DISTRIBUTED.fullmatch(text):
            return Sign.DISTRIBUTED
        case ast.Constant("row_sparse"):
            return Sign.SPREAD
        case ast.Attribute(attr="init_optimizer" | "fit"):
            return Sign.FITS
        case ast.Call(ast.Attribute(attr=method)) if method in _OWN_METHODS:
            return Sign.OWN_CALL
        case ast.Call(ast.Attribute(attr=method)) if method in _LIKELY_METHODS:
            return Sign.LIKELY_CALL
        case ast.keyword(name, value):
            is_off = isinstance(value, ast.Constant) and not value.value
            own = Sign.OWN_CALL if name in _OWN_KEYWORDS else Sign.NONE
            return own | Sign.SPREAD if name in ("kvstore", "sparse_grad") and not is_off else own
        case ast.List(items) | ast.Tuple(items) if sum(map(_is_device, items)) > 1:
            return Sign.SPREAD
        case ast.ListComp(item) | ast.GeneratorExp(item) if _is_device(item):
            return Sign.SPREAD
    return Sign.NONE


def _is_device(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and last_name(node) in _DEVICES
