"""Runs programs in MXNet's interpreter, and prints which of them misbehave, as JSON.

Importing MXNet costs more than most of them do, so each role is a fork of this process.
"""

import contextlib
import json
import os
import resource
import runpy
import signal
import socket
import subprocess
import sys
import time

import mxnet as mx
from mxnet.kvstore.kvstore_server import _init_kvstore_server_module

# A job that still runs is taken to hang once it has made no progress for this long.
QUIET_SECONDS = float(sys.argv[1])
WORKERS = 2


def play(path):
    """Never returns. Ending in the usual way would wait for the other roles."""
    try:
        with contextlib.suppress(SystemExit):
            _init_kvstore_server_module()
            # The names keep the stores alive, since a distributed one waits when it is freed.
            names = runpy.run_path(path, run_name="__main__")  # noqa: F841
            mx.nd.waitall()
            os.close(os.open(f"{path}.{os.getpid()}", os.O_CREAT))
            signal.pause()
        os._exit(0)
    except BaseException:
        sys.excepthook(*sys.exc_info())
        sys.stderr.flush()
        os._exit(1)


def start(path, variables):
    if pid := os.fork():
        return pid
    try:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        log = os.open(f"{path}.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        os.dup2(log, 1)
        os.dup2(log, 2)
        os.environ.update(variables)
        # Forks share a hash seed, so their sets would all have one order.
        if "PYTHONHASHSEED" in variables:
            os.execv(sys.executable, [sys.executable, __file__, sys.argv[1], "--role", path])
        play(path)
    finally:
        # A fork whose set-up failed must not go on as the parent.
        os._exit(1)


def roles(path):
    with open(path) as program:  # noqa: PTH123
        text = program.read()
    if "dist_" not in text:
        return [], [start(path, {})]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    job = {
        "DMLC_PS_ROOT_URI": "127.0.0.1",
        "DMLC_NODE_HOST": "127.0.0.1",
        "DMLC_PS_ROOT_PORT": str(port),
        "DMLC_NUM_SERVER": "1",
        "DMLC_NUM_WORKER": str(WORKERS),
    }
    helpers = [start(path, {**job, "DMLC_ROLE": role}) for role in ("scheduler", "server")]
    seeds = [{"PYTHONHASHSEED": str(n)} if " set(" in text else {} for n in range(WORKERS)]
    return helpers, [start(path, {**job, "DMLC_ROLE": "worker", **seed}) for seed in seeds]


def is_busy(pids):
    """Whether some thread runs, or waits for a core."""
    command = ["ps", "-L", "-o", "stat=", "-p", ",".join(map(str, pids))]
    return any(state[0] in "RD" for state in subprocess.getoutput(" ".join(command)).split())


def misbehaves(path):
    helpers, workers = roles(path)
    alive, quiet = {*helpers, *workers}, 0.0
    try:
        while not all(os.access(f"{path}.{pid}", os.F_OK) for pid in workers):
            time.sleep(0.1)
            for pid in list(alive):
                if os.waitpid(pid, os.WNOHANG)[0]:
                    alive.remove(pid)
                    return True
            quiet += 0 if is_busy(alive) else 0.1
            if quiet > QUIET_SECONDS:
                return True
        return False
    finally:
        for pid in alive:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


if sys.argv[2] == "--role":
    play(sys.argv[3])
print(json.dumps({path: misbehaves(path) for path in sys.argv[2:]}))
