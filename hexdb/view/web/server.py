"""The listening socket, which is on the loopback interface and nowhere else."""

import errno
import socket

import uvicorn
from fastapi import FastAPI

from hexdb.errors import ConflictError

LOOPBACK = "127.0.0.1"


def listen(port: int) -> socket.socket:
    """Take a port, or any free one for 0. Browsers that come before `run` wait their turn."""
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        reason = "is in use" if error.errno == errno.EADDRINUSE else "is not open to this account"
        raise ConflictError(
            f"Port {port} {reason}.", "Choose another with --port; 0 takes any that is free."
        ) from None


def run(app: FastAPI, listener: socket.socket) -> None:
    """Answer requests until the process is interrupted."""
    config = uvicorn.Config(
        app, log_level="warning", proxy_headers=False, server_header=False, ws="none"
    )
    uvicorn.Server(config).run([listener])
