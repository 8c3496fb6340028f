"""Tells a module that the runtime lacks from one that a change has lost or made up."""

import threading
from functools import cached_property

from checks.analysis.python.import_graph import module_name
from checks.analysis.requirements import required_names
from checks.analysis.scope import Scope
from checks.model.phrases import code


class LackingModules:
    """The explainer of imports that found no module. Safe to use from several threads."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._lock = threading.Lock()

    def why(self, module: str, importer: str) -> str:
        """Empty if it is the change's fault.

        Tests may import whatever their own CI has. Other code may import only what the base
        requires, since its users would miss anything else.
        """
        scope = self._scope
        with self._lock:
            if not (scope.is_test(importer) or importer in scope.borrowed):
                if scope.contains_mxnet or module.lower() not in self._required:
                    return ""
            files = {path for commit in scope.change.sides for path in commit.python_files}
            own = sorted(path for path in files if self._provides(path, module))
            if any(map(scope.is_checked_out, own)):
                return ""
        if kept := [path for path in own if scope.change.head.has_file(path)]:
            return f"cells are not given {code(kept[0])}. Add it to `paths.checkout`"
        if own:
            return ""
        return f"the runtime has no package {code(module)}. Add it to `runner.packages`"

    def _provides(self, path: str, module: str) -> bool:
        """A module inside MXNet's package has a longer name."""
        is_inner = self._scope.in_package(path) and module != "mxnet"
        return module in (module_name(path), path.partition("/")[0]) and not is_inner

    @cached_property
    def _required(self) -> set[str]:
        return required_names(self._scope.change.base)
