"""The doctor's checks of this machine: files, the database, the sandbox, MXNet and GPUs."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from bot.cli.conventions import say
from bot.cli.doctor.diagnosis import Diagnosis, Health, diagnose
from bot.model.assignments import Queue
from bot.settings.envfile import ENV_FILE, SOURCE
from bot.settings.service import RunnerSettings
from bot.store.database import describe_database
from checks.change.gitdir import MERGING_GIT, OLDEST_GIT, git_version
from checks.config.library import configured_library
from checks.model.errors import RunnerError
from checks.model.phrases import listing
from checks.mxnet.versions import Flavour
from checks.runtimes.environment import open_environment
from checks.runtimes.install import Runtime, ensure_runtime
from checks.sandbox.bubblewrap import NoSandbox, Sandbox, find_sandbox, is_too_old
from checks.sandbox.card_proof import CardProof, why_unusable
from checks.sandbox.gpus import Card, find_cards
from checks.sandbox.interpreter import Interpreter

_LEAST_FREE_BYTES = 2**30
_NEWER_TOOLS = (
    "Where the system has no newer one, run `micromamba create -n kvbot -c conda-forge "
    "python=3.11 git bubblewrap`, and activate that environment"
)


def files(settings: RunnerSettings, values: Mapping[str, str]) -> Iterator[Diagnosis]:
    yield _git()
    local = settings.local
    for name, folder in (("KVBOT_DATA_DIR", local.data_dir), ("KVBOT_CACHE_DIR", local.cache_dir)):
        yield from diagnose(name, partial(_usable, folder), "Mend that, or choose another folder.")
    env_file = values.get(SOURCE, ENV_FILE)
    for path in sorted({Path(env_file), Path(values.get("KVBOT_APP_PRIVATE_KEY_FILE", env_file))}):
        if path.is_file() and path.stat().st_mode & 0o007:
            yield Diagnosis(
                Health.WARNING, "secrets", f"anyone can read {path}. Run `chmod 600 {path}`"
            )


def _git() -> Diagnosis:
    if shutil.which("git") is None:
        return Diagnosis(Health.FAULT, "git", "it is not installed. Run `apt-get install git`")
    version = git_version()
    found, wanted = (".".join(map(str, numbers)) for numbers in (version, MERGING_GIT))
    if version < OLDEST_GIT:
        return Diagnosis(
            Health.FAULT, "git", f"{found} is too old. It must be {wanted}. {_NEWER_TOOLS}"
        )
    if version < MERGING_GIT:
        text = f"{found} cannot merge, as {wanted} can, so cells run on the head. {_NEWER_TOOLS}"
        return Diagnosis(Health.WARNING, "git", text)
    return Diagnosis(Health.OK, "git", found)


def _usable(folder: Path) -> str:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    free = shutil.disk_usage(folder).free
    if free < _LEAST_FREE_BYTES:
        raise RunnerError(f"{folder} has only {free >> 20} MB free")
    return f"{folder} has {free >> 30} GB free"


def database(settings: RunnerSettings) -> str:
    kind = "PostgreSQL" if settings.is_fleet else "SQLite"
    return f"{kind}; {describe_database(settings.database_url)}"


def sandbox_cure(root: Path = Path("/")) -> str:
    """`root` is where the machine's /proc is."""

    def read(name: str) -> bytes:
        path = root / "proc" / name
        return path.read_bytes() if path.exists() else b""

    cures = [f"It is too old. {_NEWER_TOOLS}"] if is_too_old() else []
    if b" /proc/driver/nvidia" in read("self/mountinfo"):
        cures.append(
            "NVIDIA's toolkit covers a part of /proc. On the host, put "
            "NVIDIA_CTK_CDI_GENERATE_DISABLED_HOOKS=disable-device-node-modification in "
            "/etc/nvidia-container-toolkit/nvidia-cdi-refresh.env, restart `nvidia-cdi-refresh`, "
            "and pass the cards through CDI"
        )
    if read("sys/kernel/apparmor_restrict_unprivileged_userns").strip() == b"1":
        cures.append(
            "AppArmor restricts user namespaces. Load Ubuntu's profile `bwrap-userns-restrict` for "
            "/usr/bin/bwrap, or the profile `kvbot` for a container, as docs/service.md shows"
        )
    return ". ".join(cures) or "In a container, see the options in docs/service.md"


def rig(settings: RunnerSettings, queue: Queue | None) -> Iterator[Diagnosis]:
    sandbox, config = find_sandbox(settings.local.secrets, required=False), settings.local.config
    if isinstance(sandbox, NoSandbox):
        health = Health.WARNING if settings.local.allow_unsandboxed else Health.FAULT
        yield Diagnosis(health, "sandbox", f"{sandbox.reason}. {sandbox_cure()}")
    else:
        yield Diagnosis(Health.OK, "sandbox", "bubblewrap starts")
    yield from diagnose("MXNet", partial(_push_and_pull, settings, sandbox, ()))
    if queue is Queue.CPU:
        return
    if (cards := find_cards(config)).usable:
        yield Diagnosis(Health.OK, "GPUs", listing([card.name for card in cards.usable], 8))
        if not configured_library(config).is_built:
            on_card = partial(_push_and_pull, settings, sandbox, cards.usable)
            yield from diagnose("MXNet on CUDA", on_card)
        return
    why = cards.cause or "`nvidia-smi` is not installed, so there is none. Install NVIDIA's driver"
    if queue:
        yield Diagnosis(Health.FAULT, "GPUs", why)
    elif config.gpu.check:
        advice = "Until then `kvstore/gpu` asks for action, unless `[gpu] check = false`"
        yield Diagnosis(Health.WARNING, "GPUs", f"{why}. {advice}")
    else:
        yield Diagnosis(Health.OK, "GPUs", "none is usable, and `gpu.check` is off")


def _push_and_pull(settings: RunnerSettings, sandbox: Sandbox, cards: Sequence[Card]) -> str:
    config, flavour = settings.local.config, Flavour.CUDA if cards else Flavour.CPU
    library, cache = configured_library(config), settings.local.cache_dir
    runtime: Runtime
    if python := config.runtime.python:
        runtime = open_environment(python, cache, config.runner.libraries, not library.is_built)
        if library.is_built:
            return f"{python} starts. Use `kvbot build` to try it with a library"
        fix = "Mend that environment"
    else:
        runtime = ensure_runtime(cache, library.wheel.number, say, flavour, config.runner)
        fix = f"Delete {runtime.root} to have it installed again"
    interpreter = Interpreter(sandbox, runtime, config.runner, lambda: False)
    if cards:
        CardProof(interpreter, cards, uses_mxnet=True).run()
    elif cause := why_unusable(interpreter, ()):
        raise RunnerError(
            f"{runtime.version} does not work: {cause}. {fix}, or name the folder of a missing "
            "library in `runner.libraries`."
        )
    return f"{runtime.version} pushes and pulls{' in the sandbox' if sandbox.confines else ''}"
