"""The behaviours that a commit's kvstore has, whether or not a test reaches them."""

import ast
from collections.abc import Iterator
from functools import cached_property

from checks.analysis.store_table import store_table
from checks.analysis.subject import ResolvedCommit, Subject
from checks.model.behaviours import DENSE, Behaviour, Data, Family, Trait, Variation
from checks.mxnet.facts import OPERATIONS, SPARSE_OPERATIONS
from checks.mxnet.stores import COMPRESSED, Offer, StoreKind

_NOT_ON_SERVERS = (Trait.INTEGERS, Trait.LOADED_STATE)
_FUNCTION_BEHIND = {
    Trait.OPTIMIZER: "set_optimizer",
    Trait.OPTIMIZER_STATE: "set_optimizer",
    Trait.MULTI_PRECISION: "set_optimizer",
    Trait.LOADED_STATE: "load_optimizer_states",
    Trait.DEFAULT_THRESHOLD: "set_gradient_compression",
    Trait.OWN_THRESHOLD: "set_gradient_compression",
}


class Catalogue:
    """The list of the behaviours that one commit's kvstore has.

    It is empty for a repository that only uses MXNet, which owes no test of what it does not use.
    """

    def __init__(self, subject: Subject, side: ResolvedCommit) -> None:
        self._scope = subject.scope
        self._side = side
        self.stores = store_table(subject.scope, side.project.commit)

    @cached_property
    def trees(self) -> dict[str, ast.Module]:
        """The Python files of the implementation."""
        project = self._side.project
        paths = [
            p for p in project.commit.python_files if p in self._scope.config.paths.implementation
        ]
        project.load(paths)
        files = {path: self._side.file(path) for path in paths}
        return {path: file.module.tree for path, file in files.items() if file}

    @cached_property
    def backends(self) -> dict[str, ast.AST]:
        return {name: cls.node for name, cls in self._side.resolver.stores.backends().items()}

    @cached_property
    def behaviours(self) -> tuple[Behaviour, ...]:
        stores = (*filter(self._has_store, self.stores.mapped), *sorted(self.backends))
        found = (b for store in stores for b in _behaviours_of(store, self.stores[store]))
        return tuple(b for b in found if b.operation in self._functions)

    @cached_property
    def variations(self) -> tuple[Variation, ...]:
        found = (Variation(t, family) for t in Trait if self._has_trait(t) for family in Family)
        return tuple(
            v for v in found if v.family is Family.ONE_PROCESS or v.trait not in _NOT_ON_SERVERS
        )

    def still_has(self, behaviour: Behaviour) -> bool:
        """False when the operation or the backend is gone, and with it the need for a test."""
        if not self._scope.contains_mxnet:
            return True
        has_store = not self.stores[behaviour.store].is_backend or behaviour.store in self.backends
        return has_store and behaviour.operation in self._functions

    @cached_property
    def _functions(self) -> set[str]:
        nodes = (node for tree in self.trees.values() for node in ast.walk(tree))
        return {node.name for node in nodes if isinstance(node, ast.FunctionDef)}

    def _has_trait(self, trait: Trait) -> bool:
        if trait is Trait.ONE_BIT:
            return any("1bit" in ast.dump(tree) for tree in self.trees.values())
        if trait is Trait.TRAINER:
            trainer = f"{self._scope.config.paths.package}/gluon/trainer.py"
            return bool(self.behaviours) and self._side.project.commit.has_file(trainer)
        return _FUNCTION_BEHIND.get(trait, "push") in self._functions

    def _has_store(self, store: str) -> bool:
        native = self._side.resolver.native
        if store.endswith(COMPRESSED):
            return "set_gradient_compression" in self._functions
        if not native.has_own_sources:
            return True
        word = {"device+tree": "USETREE", "nccl": "NCCL", "p3": "P3Store"}.get(store)
        return word is None or any(word in text for text in native.sources.values())


def _behaviours_of(store: str, kind: StoreKind) -> Iterator[Behaviour]:
    operations = [operation for operation in OPERATIONS if operation in kind.operations]
    if is_compressed := store.endswith(COMPRESSED):
        # MXNet's servers refuse a compressed `pushpull`.
        sending = ("push",) if kind.is_distributed else ("push", "pushpull")
        operations = [operation for operation in operations if operation in sending]
    for operation in operations:
        if operation != "row_sparse_pull":
            yield from (Behaviour(operation, store, data) for data in DENSE)
        if Offer.SPARSE in kind.offers and not is_compressed and operation in SPARSE_OPERATIONS:
            yield Behaviour(operation, store, Data.SPARSE)
