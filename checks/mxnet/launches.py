"""The table of the ways to launch a cell's processes. A fork's configuration adds rows to it."""

from dataclasses import dataclass

from checks.model.cells import Cell, Driver, Launch, Role

SERVERS = Launch(
    "servers",
    (
        Role("scheduler", 1, (("DMLC_ROLE", "scheduler"),)),
        Role("server", 0, (("DMLC_ROLE", "server"),)),
        Role("worker", 0, (("DMLC_ROLE", "worker"),), runs_tests=True),
    ),
    (
        *(("DMLC_NUM_WORKER", "{workers}"), ("DMLC_NUM_SERVER", "{servers}")),
        *(("DMLC_PS_ROOT_URI", "127.0.0.1"), ("DMLC_NODE_HOST", "127.0.0.1")),
        ("DMLC_PS_ROOT_PORT", "{port:root}"),
    ),
)
MPI = Launch("mpi", (Role("worker", 0, runs_tests=True),))
LAUNCHES = {launch.name: launch for launch in (SERVERS, MPI)}
# What a process that runs tests is called. No other role may have one of these names.
TESTERS = ("worker", "pytest", "script", "program", "command")


@dataclass(frozen=True)
class PlannedProcess:
    """One process of a cell. Unless it runs the tests, it imports `module`, which serves."""

    name: str
    environment: dict[str, str]
    module: str = ""


def processes_of(cell: Cell) -> list[PlannedProcess]:
    """The payload fills in the ports, since it knows which are free."""
    if cell.driver is Driver.COMMAND or not cell.workers:
        return [PlannedProcess(cell.driver if cell.driver in TESTERS else "script", {})]
    launch = cell.launch or (MPI if cell.uses_mpi else SERVERS)
    counts = [
        role.count or (cell.workers if role.runs_tests else cell.servers) for role in launch.roles
    ]
    workers = sum(n for role, n in zip(launch.roles, counts, strict=True) if role.runs_tests)
    ranks, processes = iter(range(workers)), []
    for role, number in zip(launch.roles, counts, strict=True):
        for index in range(number):
            variables = {**dict(launch.environment), **dict(role.environment)}
            variables |= {
                name: v for name, v in cell.environment if name in dict(launch.environment)
            }
            for word, value in (("workers", workers), ("servers", cell.servers), ("index", index)):
                variables = {k: v.replace(f"{{{word}}}", str(value)) for k, v in variables.items()}
            if role.runs_tests:
                processes.append(PlannedProcess(f"worker {next(ranks)}", variables))
            else:
                name = role.name if role.count == 1 else f"{role.name} {index}"
                processes.append(PlannedProcess(name, variables, role.module))
    return processes


def workers_of(cell: Cell) -> int:
    """A fork's launch may fix their number."""
    return sum(process.name.startswith("worker ") for process in processes_of(cell))
