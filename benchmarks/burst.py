"""Bursts of 1,000 signed deliveries, against a no-op Flask route under the same web server.

usage: ./dev bench burst [--postgresql]

The bot works on the deliveries while they arrive. Memory is read each time that it has finished.
Exits 1 if a target is missed.
"""

import argparse
import http.client
import logging
import multiprocessing
import re
import statistics
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from flask import Flask
from serving import judge, service

from bot.demo.standin import Delivery
from bot.web.server import listen, run_server
from tests.support.bot import OUTSIDER, wait_for

BURST, ROUNDS, SENDERS, PULL_REQUESTS = 1000, 5, 8, 20
MIN_RATIO, MAX_GROWTH = 0.2, 1.05
STORED = """
    SELECT 'delivery-0-' || delivery FROM kvbot_inbox
    UNION SELECT workflow_uuid FROM workflow_status
"""


def serve_nothing(listener) -> None:
    app = Flask(__name__)
    app.add_url_rule("/webhook", "nothing", lambda: ("", 202), methods=["POST"])
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    run_server(listener, app)


def rate(port: int, secret: str, deliveries: Sequence[Delivery]) -> float:
    """As GitHub does, each delivery comes on a connection of its own."""

    def send(delivery: Delivery) -> int:
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=10)
        connection.request("POST", "/webhook", delivery.body, delivery.headers(secret))
        status = connection.getresponse().status
        connection.close()
        return status

    started = time.perf_counter()
    with ThreadPoolExecutor(SENDERS) as pool:
        assert set(pool.map(send, deliveries)) == {202}
    return len(deliveries) / (time.perf_counter() - started)


def megabytes(pid: int) -> float:
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true")
    listener = listen("127.0.0.1", 0)
    multiprocessing.Process(target=serve_nothing, args=(listener,), daemon=True).start()
    with service(parser.parse_args().postgresql) as running:
        bot, server, ratios, memory, stored = running.bot, running.bot.server, [], [], 0
        head = running.remote.commit("change", {"README.md": "More.\n"}, "main")
        events = [running.github.open(n + 1, head, OUTSIDER) for n in range(PULL_REQUESTS)]
        for _ in range(ROUNDS):
            burst = [Delivery("pull_request", events[n % len(events)].body) for n in range(BURST)]
            reference = rate(listener.getsockname()[1], server.secret, burst)
            measured = rate(server.port, server.secret, burst)
            jobs = {job for (job,) in bot.query(STORED)}
            stored += sum(f"delivery-0-{delivery.id}" in jobs for delivery in burst)
            started = time.monotonic()
            wait_for(lambda: time.sleep(0.5) or bot.is_idle(), 900)
            ratios.append(measured / reference)
            memory.append(megabytes(server.process.pid))
            print(
                f"{measured:.0f} a second against {reference:.0f}; all handled "
                f"{time.monotonic() - started:.0f} s later; {memory[-1]:.0f} MB",
                flush=True,
            )
    ratio, growth, sent = statistics.median(ratios), memory[-1] / memory[0], BURST * ROUNDS
    met = judge("Stored when answered", f"{stored} of {sent}", "all", stored == sent)
    met &= judge("Median rate / no-op", f"{ratio:.2f}", f"{MIN_RATIO}", ratio >= MIN_RATIO)
    met &= judge("Memory, last / first", f"{growth:.2f}", f"{MAX_GROWTH}", growth <= MAX_GROWTH)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
