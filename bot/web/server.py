"""Serves the routes with waitress."""

import socket

from flask import Flask
from waitress.server import create_server

from bot.web.app import MAX_BODY_BYTES
from checks.model.errors import InputError


def listen(host: str, port: int, options: str = "--port") -> socket.socket:
    """`options` are those of the command that choose the address."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise InputError(
            f"Cannot listen on {host}:{port}: {cause}. Choose another {options}."
        ) from None


def run_server(listener: socket.socket, app: Flask) -> None:
    """Returns when the process is interrupted."""
    # waitress hangs up on a body past its own limit, and the sender may never see the 413.
    # Somewhat larger bodies are therefore read, and refused by the route.
    limit = 2 * MAX_BODY_BYTES
    create_server(app, sockets=[listener], max_request_body_size=limit, threads=8).run()
