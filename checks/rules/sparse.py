"""Sparse and dense arrays sent down each other's paths."""

import ast
from collections.abc import Iterator

from checks.analysis.arrays import DENSE
from checks.analysis.calls import StoreCall
from checks.analysis.file import PythonFile
from checks.analysis.python.module import Module, last_name
from checks.analysis.python.signatures import Signature
from checks.analysis.python.values import Constant, Function, Instance, Items, Opaque, constant
from checks.analysis.store_calls import earlier_calls
from checks.model import Level
from checks.phrases import code
from checks.rules.misuse import Complaint, arrays_of, call_rule, certain_keys

_EXACT_IN_FLOAT32 = 2**24


def _ignored_pull(file: PythonFile, call: StoreCall) -> Iterator[Complaint]:
    if call.method not in ("pull", "pushpull") or not call.is_native or call.arguments.is_unpacked:
        return
    pulls = [p for p in file.resolver.member(call.stores[0], "pull") if isinstance(p, Function)]
    default = Signature(pulls[0]).defaults.get("ignore_sparse") if pulls else None
    ignores = call.values("ignore_sparse") or (constant(getattr(default, "value", False)),)
    target = "out" if "out" in call.given or call.method == "pull" else "value"
    if ignores == (constant(True),) and all(
        a.stype == "row_sparse" for a in arrays_of(file, call, target)
    ):
        other = ", or pass `ignore_sparse=False`" if call.method == "pull" else " after `push`"
        yield (
            "ignored",
            (
                f"{code(call.method)} into a row_sparse array does nothing. MXNet only logs a "
                "warning, "
                f"and the array keeps its old values. Use `row_sparse_pull`{other}."
            ),
        )


def _wrong_storage(file: PythonFile, call: StoreCall) -> Iterator[Complaint]:
    if call.method in ("push", "pushpull") and call.is_native:
        if all(array.stype == "csr" for array in arrays_of(file, call, "value")):
            yield (
                "csr",
                "A csr array cannot be pushed. Convert it to row_sparse or dense with `tostype`.",
            )
    if call.method != "row_sparse_pull":
        return
    if all(array.stype == DENSE for array in arrays_of(file, call, "out")):
        yield (
            "dense out",
            (
                "`row_sparse_pull` cannot write to a dense array. Make `out` row_sparse, or use "
                "`pull`."
            ),
        )
    keys = certain_keys(file, call)
    for init in earlier_calls(file, call, "init") if keys else ():
        is_dense = all(array.stype == DENSE for array in arrays_of(file, init, "value"))
        pushed = any(other.method in ("push", "pushpull") for other in file.store_calls)
        if is_dense and not pushed and keys[0] in certain_keys(file, init):
            yield (
                "dense key",
                (
                    f"Key {code(repr(keys[0]))} is dense, so `row_sparse_pull` fails. Line "
                    f"{init.node.lineno} initialises it. Initialise it as row_sparse, or use "
                    "`pull`."
                ),
            )


def _rounded_row_ids(file: PythonFile, call: StoreCall) -> Iterator[Complaint]:
    given = call.values("row_ids")
    lists = [value for value in given if isinstance(value, Items)]
    for value in (*given, *(file.resolver.elements(tuple(lists)) if lists else ())):
        match value.origin if isinstance(value, Instance) else value:
            case Opaque(
                ast.Call(args=[first, *rest], keywords=keywords) as made, Module() as module
            ):
                has_dtype = any(keyword.arg in ("dtype", None) for keyword in keywords)
                if last_name(made) == "array" and not has_dtype and len(rest) < 2:
                    ids = file.resolver.elements(file.resolver.values(module, first))
                elif last_name(made) == "arange" and not has_dtype and len(rest) < 3:
                    ids = file.resolver.values(module, (rest or [first])[0])
                else:
                    continue
                numbers = [
                    i.value for i in ids if isinstance(i, Constant) and isinstance(i.value, int)
                ]
                is_range = last_name(made) == "arange"
                if any(n > _EXACT_IN_FLOAT32 + 1 if is_range else _is_rounded(n) for n in numbers):
                    yield (
                        "float ids",
                        (
                            "These row ids are rounded, so the wrong row is pulled. MXNet "
                            "arrays are "
                            f"float32 by default, which is exact only up to {_EXACT_IN_FLOAT32:,}. "
                            "Pass `dtype='int64'`."
                        ),
                    )


def _is_rounded(number: int) -> bool:
    spare_bits = max(0, number.bit_length() - 24)
    return number % (1 << spare_bits) != 0


SPARSE_MISUSE = call_rule(
    "sparse-misuse",
    Level.ERROR,
    "A sparse array goes down a dense path or the reverse, or row ids lose precision.",
    _ignored_pull,
    _wrong_storage,
    _rounded_row_ids,
)
