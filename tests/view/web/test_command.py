"""`hexdb serve`, as a process."""

import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx

import hexdb


@contextmanager
def serving(url, *options):
    command = [sys.executable, "-m", "hexdb", "serve", "--database", url, "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 0


def test_the_command_listens_on_loopback_and_only_reads(url, board):
    with serving(url, board.name) as address:
        parts = urlsplit(address)
        assert (parts.hostname, parts.fragment) == ("127.0.0.1", f"map={board.name}")
        answer = httpx.get(f"http://{parts.netloc}/api/maps", trust_env=False, timeout=60).json()
    assert answer["may_edit"] is False


def test_the_command_explains_why_it_cannot_start(cli, fresh_url):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in cli("serve", "--port", taken.getsockname()[1]).stderr
    assert "hexdb demo" in cli("serve", "--port", 0, HEXDB_URL=fresh_url).stderr


def test_a_missing_extra_is_named(cli, tmp_path):
    (tmp_path / "fastapi.py").write_text("raise ImportError")
    paths = f"{tmp_path}:{Path(hexdb.__file__).parents[1]}"
    assert "'serve' extra" in cli("serve", PYTHONPATH=paths).stderr
