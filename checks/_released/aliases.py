"""Serves the import paths of earlier releases."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pkgutil import resolve_name
from types import ModuleType

# Each released `module` or `module:name`, and where it is now. A bare name on the right is in
# whatever the module has become.
_ALIASES = {
    "bot.assignments": "bot.model.assignments",
    "bot.assignments:Brief": "WorkBrief",
    "bot.assignments:Progress": "WorkProgress",
    "bot.assignments:Runner": "RunnerRecord",
    "bot.assignments:State": "AssignmentState",
    "bot.bench_cli": "bot.cli.bench",
    "bot.bench_cli:add_bench_commands": "add_arguments",
    "bot.commands": "bot.model.commands",
    "bot.deliveries": "bot.server.deliveries",
    "bot.doctor": "bot.cli.doctor",
    "bot.doctor.access": "bot.cli.doctor.access",
    "bot.doctor.diagnosis": "bot.cli.doctor.diagnosis",
    "bot.doctor.diagnosis:attempt": "diagnose",
    "bot.doctor.machine": "bot.cli.doctor.machine",
    "bot.envfile": "bot.settings.envfile",
    "bot.lifetime": "bot.process.lifetime",
    "bot.logbook": "bot.process.logbook",
    "bot.metrics": "bot.web.metrics",
    "bot.mirrors": "bot.process.mirrors",
    "bot.mirrors:Source": "RunMirror",
    "bot.operator_cli": "bot._released",
    "bot.policy": "bot.model.policy",
    "bot.policy:Request": "RerunRequest",
    "bot.policy:Stop": "Cancel",
    "bot.reporter": "bot.runner.reporter",
    "bot.runner_service": "bot.cli.runner",
    "bot.runs": "bot.model.runs",
    "bot.runs:Stage": "RunStatus",
    "bot.runs:WAITING_REASONS": "bot._released:WAITING_REASONS",
    "bot.scheduler": "bot.server.scheduler",
    "bot.service": "bot.cli.serve",
    "bot.setup": "bot.cli.setup",
    "bot.stages": "bot.server.tasks",
    "bot.stages:Stages": "ServerTasks",
    "bot.stages:problem_of": "bot.process.logbook:problem_of",
    "bot.stages:server_sandbox": "bot.process.sandboxing:server_sandbox",
    "bot.sweep": "bot.server.sweep",
    "bot.timers": "bot.process.timers",
    "bot.upkeep": "bot.process.upkeep",
    "bot.worker": "bot.runner.runner",
    "bot.worker:Worker": "Runner",
    "checks.analysis.behaviour": "checks.analysis.edits",
    "checks.analysis.behaviour:native_edits": "checks.analysis.cpp.edits:native_edits",
    "checks.analysis.behaviour:python_edits": "checks.analysis.python.edits:python_edits",
    "checks.analysis.calls:TRANSFERS": "checks.mxnet_facts:OPERATIONS",
    "checks.analysis.classes": "checks.analysis.python.classes",
    "checks.analysis.guards": "checks.analysis.python.guards",
    "checks.analysis.history": "checks._released.store_calls",
    "checks.analysis.imports": "checks.analysis.python.imports",
    "checks.analysis.module": "checks.analysis.python.module",
    "checks.analysis.native": "checks.analysis.cpp.native",
    "checks.analysis.parameters": "checks.analysis.python.parameters",
    "checks.analysis.project": "checks.analysis.python.project",
    "checks.analysis.scope": "checks.change.scope",
    "checks.analysis.signatures": "checks.analysis.python.signatures",
    "checks.analysis.source": "checks.analysis.python.source",
    "checks.analysis.suite": "checks.analysis.python.suite",
    "checks.analysis.values": "checks.analysis.python.values",
    "checks.behaviours:Entry": "MapEntry",
    "checks.behaviours:OPERATIONS": "checks.mxnet_facts:OPERATIONS",
    "checks.behaviours:READS": "checks.mxnet_facts:READS",
    "checks.behaviours:State": "CoverageState",
    "checks.behaviours:WRITES": "checks.mxnet_facts:WRITES",
    "checks.change.commit:Entry": "TreeEntry",
    "checks.config:Bench": "BenchSection",
    "checks.config:Build": "BuildSection",
    "checks.config:Comments": "CommentsSection",
    "checks.config:Coverage": "CoverageSection",
    "checks.config:Gpu": "GpuSection",
    "checks.config:Paths": "PathsSection",
    "checks.config:Runner": "RunnerSection",
    "checks.config:Runtime": "RuntimeSection",
    "checks.config:Tests": "TestsSection",
    "checks.coverage.added": "checks.coverage.mapping.added",
    "checks.coverage.drafts": "checks.coverage.generation.drafts",
    "checks.coverage.gaps": "checks.coverage.mapping.gaps",
    "checks.coverage.inquiry": "checks.coverage.mapping.mapper",
    "checks.coverage.inquiry:Inquiry": "CoverageMapper",
    "checks.coverage.lines": "checks.coverage.mapping.lines",
    "checks.coverage.offers": "checks.coverage.generation.offers",
    "checks.coverage.placement": "checks.coverage.generation.placement",
    "checks.coverage.proving": "checks.coverage.generation.proving",
    "checks.coverage.proving:Result": "ProofResult",
    "checks.coverage.proving:Trip": "ProofCells",
    "checks.coverage.reach": "checks.coverage.mapping.reach",
    "checks.coverage.recipes": "checks.coverage.generation.recipes",
    "checks.coverage.survey": "checks.coverage.mapping.survey",
    "checks.coverage.survey:Survey": "CoverageSurvey",
    "checks.coverage.touches": "checks.coverage.mapping.touches",
    "checks.coverage.touches:Touch": "MappedEdit",
    "checks.coverage.touches:Touches": "EditMapper",
    "checks.coverage.trials:OVER_BUDGET": "checks._released.state:OVER_BUDGET",
    "checks.coverage.witnesses": "checks.coverage.mapping.witnesses",
    "checks.coverage.witnesses:Witness": "WitnessCell",
    "checks.coverage.worktree": "checks.coverage.generation.worktree",
    "checks.execution.account": "checks.outcomes.account",
    "checks.execution.account:Account": "SupervisorAccount",
    "checks.execution.anchors": "checks.triage.anchors",
    "checks.execution.anchors:Edit": "ChangedLines",
    "checks.execution.attempt": "checks.outcomes.attempt",
    "checks.execution.failures": "checks.triage.findings",
    "checks.execution.gpus": "checks.sandbox.gpus",
    "checks.execution.interpreter": "checks.sandbox.interpreter",
    "checks.execution.logs": "checks.outcomes.logs",
    "checks.execution.observations": "checks.outcomes.observations",
    "checks.execution.observations:Seen": "ProbeRecord",
    "checks.execution.pool": "checks.sandbox.pool",
    "checks.execution.process": "checks.sandbox.process",
    "checks.execution.raised": "checks.outcomes.raised",
    "checks.execution.rig:Rig": "TestRig",
    "checks.execution.runner": "checks.execution.launcher",
    "checks.execution.runner:CellRunner": "CellLauncher",
    "checks.execution.runner:is_repeatable": "checks._released.adapters:is_repeatable",
    "checks.execution.runtime": "checks.runtimes.install",
    "checks.execution.runtime:PYTHON": "checks._released.adapters:PYTHON",
    "checks.execution.runtime:choose_wheel": "checks._released.adapters:choose_wheel",
    "checks.execution.runtime:wheel_for": "checks._released.adapters:wheel_for",
    "checks.execution.sandbox": "checks.sandbox.bubblewrap",
    "checks.execution.stage": "checks.execution.preparation",
    "checks.execution.stage:Stage": "checks._released.adapters:Stage",
    "checks.execution.stops": "checks.outcomes.stops",
    "checks.execution.stops:KILLED": "checks._released.state:KILLED",
    "checks.execution.stops:LINGERED": "checks._released.state:LINGERED",
    "checks.execution.triage": "checks.triage.blame",
    "checks.execution.wheel": "checks.runtimes.wheel",
    "checks.execution.workspace": "checks.sandbox.workspace",
    "checks.matrix.plan:unbuilt": "checks._released.adapters:unbuilt",
    "checks.model:FLAKY_AT_BASE": "checks._released.state:FLAKY_AT_BASE",
    "checks.patches": "checks.change.patches",
    "checks.retention": "checks.runtimes.retention",
    "checks.review:run_cells": "checks.running:run_cells",
    "checks.rules.misuse:arrays_of": "checks._released.store_calls:arrays_of",
    "checks.rules.misuse:certain_keys": "checks._released.store_calls:certain_keys",
    "checks.rules.misuse:item_values": "checks._released.store_calls:item_values",
    "checks.rules.misuse:possible_keys": "checks._released.store_calls:possible_keys",
    "checks.rules.misuse:written_items": "checks._released.store_calls:written_items",
    "checks.textfiles": "checks.config.textfiles",
}

# By the module that they would be looked for in today.
_FORMER_NAMES: dict[str, dict[str, str]] = defaultdict(dict)
for _old, _new in _ALIASES.items():
    _module, _, _name = _old.partition(":")
    if _name:
        _home = _ALIASES.get(_module, _module)
        _FORMER_NAMES[_home][_name] = _new if ":" in _new else f"{_home}:{_new}"


def _former(module: ModuleType, name: str) -> object:
    names = _FORMER_NAMES[module.__name__]
    if name == "__all__":
        return [known for known in (*vars(module), *names) if not known.startswith("_")]
    if name not in names:
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
    return resolve_name(names[name])


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        if self.name in _ALIASES:
            sys.modules[self.name] = import_module(_ALIASES[self.name])
        else:
            super().exec_module(module)
            vars(module)["__getattr__"] = partial(_former, module)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, _: object = None, /) -> ModuleSpec | None:
        if name in _ALIASES:
            return ModuleSpec(name, _Loader(name, ""))
        if spec := PathFinder.find_spec(name, path) if name in _FORMER_NAMES else None:
            spec.loader = _Loader(name, spec.origin or "")
        return spec


# First, or the old name of a module in a moved package would load a second copy of it.
sys.meta_path.insert(0, _Finder)
