"""Which files use MXNet's stores: directly, or through a Trainer, a Module or a backend.

What the code does decides, in any repository, since most training scripts take a Trainer's default
store without naming it. In MXNet's own tree the word "kvstore" shows more: that a file is part of
kvstore, or about it. It shows nothing in a project, as many have a store of their own.
"""

import ast
from collections.abc import Collection, Sequence
from functools import cache

from checks.analysis.python.references import Chain, References, Symbols, chains_in
from checks.analysis.usage.signs import (
    HOLDS_A_STORE,
    WORDS_OF_A_HOLDER,
    WORDS_OF_A_USER,
    Sign,
    names_kvstore,
    signs_of,
)
from checks.change.commit import MAX_SEARCHED_BYTES, TOO_LARGE

_MAX_HOPS = 2
# Past this many files, the text alone decides.
_MAX_PARSED = 600


class StoreUsers:
    """The users of MXNet's stores among the files of one commit.

    `package` is the folder of MXNet's package, in a repository that holds it.
    """

    def __init__(self, references: References, package: str | None) -> None:
        self.references = references
        self.in_mxnet = package is not None
        # MXNet's own files import each other by relative names, which are spelt from the root.
        self._own_prefix = f"/{package.replace('/', '.')}." if package else "mxnet."
        self._graph = references.graph
        self._signs: dict[str, Sign | None] = {}
        self._is_user = cache(self._decide)

    def may_include(self, path: str, content: bytes) -> bool:
        """A quick test, passed by every file that it `includes`."""
        if self.in_mxnet:
            return names_kvstore(path, content)
        return bool(WORDS_OF_A_USER.search(content))

    def includes(self, path: str) -> bool:
        """Whether a file is kvstore's concern, and so bears on cells and on what must be tested.

        Much of MXNet's tree trains something, so there it must name kvstore.
        """
        if not self.in_mxnet:
            return self.uses_a_store(path)
        content = self._graph.commit.source(path, MAX_SEARCHED_BYTES)
        return content is TOO_LARGE or names_kvstore(path, content)

    def uses_a_store(self, path: str) -> bool:
        return self._is_user(path, _MAX_HOPS)

    def _decide(self, path: str, hops: int) -> bool:
        if (content := self._graph.commit.source(path, MAX_SEARCHED_BYTES)) is TOO_LARGE:
            return True
        signs = self._signs_in(path) if WORDS_OF_A_USER.search(content) else Sign.NONE
        if signs is None:
            return self._graph.imports_mxnet(path)
        if signs & HOLDS_A_STORE or (Sign.OWN_CALL in signs and self._graph.imports_mxnet(path)):
            return True
        # It may call a store that another file made, or pass one on as a package does.
        passes_on = hops < _MAX_HOPS and path.endswith("__init__.py")
        if not (hops and (passes_on or signs & (Sign.OWN_CALL | Sign.LIKELY_CALL))):
            return False
        places = (self._graph.likeliest(path, name.split(".")) for name in self._graph.names(path))
        own = sorted({place[0] for place in places if place} - {path})
        self._graph.commit.load(own, MAX_SEARCHED_BYTES)
        return any(self._is_user(other, hops - 1) for other in own)

    def _signs_in(self, path: str) -> Sign | None:
        """None for a file that is not parsed."""
        if path not in self._signs and len(self._signs) < _MAX_PARSED:
            file = self.references.symbols(path)
            self._signs[path] = self._read(file) if file.is_parsed else None
        return self._signs.get(path)

    def _read(self, file: Symbols) -> Sign:
        nodes = list(ast.walk(file.tree))
        chains = {*chains_in(nodes), *((name,) for name in file.imported)}
        # A name may come from MXNet through another file, as in `from .compat import mx`.
        suspects = [c for c in chains if any(map(WORDS_OF_A_HOLDER.search, file.full_names(c)))]
        names = self.references.meaning(file, suspects).imported
        signs = signs_of((name.replace(self._own_prefix, "mxnet.", 1) for name in names), nodes)
        if _treats_a_variable_as_a_store(nodes, chains):
            is_sure = self._graph.imports_mxnet(file.path)
            return signs | Sign.STORE if is_sure else signs
        return signs


def _treats_a_variable_as_a_store(nodes: Sequence[ast.AST], chains: Collection[Chain]) -> bool:
    """It pushes to a parameter or pulls from one, or it reads `rank`, which others call."""
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)} - {"self"}
    called = {getattr(node.func, "attr", "") for node in nodes if isinstance(node, ast.Call)}
    return any(
        (attribute in ("push", "pull") and name in parameters)
        or (attribute == "rank" and "rank" not in called)
        for name, attribute in (chain for chain in chains if len(chain) == 2)
    )
