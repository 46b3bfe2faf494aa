"""A minimal WebDriver client for Debian's Firefox and WebKit, which Playwright does not support."""

import http.client
import json
import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.helpers.environment import find_executable, require_dependency

TIMEOUT_SECONDS = 30
# `ENDPOINT_BY_COMMAND` maps Marionette command names to W3C WebDriver endpoints.
ENDPOINT_BY_COMMAND = {
    "Navigate": "url",
    "ExecuteScript": "execute/sync",
    "SwitchToFrame": "frame",
    "PerformActions": "actions",
}


def wait_until(condition):
    """Poll the callable `condition` until it returns a truthy value, and return that value."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        with suppress(ConnectionRefusedError):
            if result := condition():
                return result
        time.sleep(0.1)
    raise AssertionError(f"condition {condition!r} timed out after {TIMEOUT_SECONDS} seconds")


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def start_process(*argv, **environment_overrides):
    """Run `argv` in a new process group, and terminate the group when the context exits."""
    with subprocess.Popen(
        argv,
        env={**os.environ, "HOME": str(Path.cwd()), **environment_overrides},
        start_new_session=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGTERM)


@contextmanager
def start_firefox():
    """Start Firefox, and yield a function that sends a command over the Marionette protocol.

    Each message consists of its length in bytes, a colon and a JSON payload.
    """
    executable = find_executable("firefox-esr")
    port = find_free_port()
    Path("profile").mkdir()
    Path("profile/user.js").write_text(f'user_pref("marionette.port", {port});')

    def open_connection():
        return socket.create_connection(("127.0.0.1", port), timeout=TIMEOUT_SECONDS)

    with (
        start_process(executable, "--headless", "--marionette", "--profile", "profile"),
        wait_until(open_connection) as connection,
        connection.makefile("rb") as response_stream,
    ):

        def receive_message():
            byte_count = int(b"".join(iter(lambda: response_stream.read(1), b":")))
            return json.loads(response_stream.read(byte_count))

        def send_command(command, **parameters):
            message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
            connection.sendall(b"%d:%s" % (len(message), message))
            *_, error, result = receive_message()
            assert error is None, error
            return (result or {}).get("value")

        receive_message()  # Discard the server's handshake message.
        send_command("NewSession")
        yield send_command


@contextmanager
def start_webkit():
    """Start WebKitGTK under Xvfb, and yield a function that sends a WebDriver command."""
    port = find_free_port()
    driver_path = find_executable("WebKitWebDriver")
    xvfb_path = find_executable("xvfb-run")
    browser_path = require_dependency(
        next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser"), None), "MiniBrowser"
    )

    def post_request(path, body):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT_SECONDS)
        try:
            connection.request("POST", path, json.dumps(body))
            response = connection.getresponse()
            value = json.load(response)["value"]
        finally:
            connection.close()
        assert response.status == 200, value
        return value

    def send_command(command, **parameters):
        return post_request(f"/session/{session_id}/{ENDPOINT_BY_COMMAND[command]}", parameters)

    browser_options = {"binary": str(browser_path), "args": ["--automation"]}
    capabilities = {"alwaysMatch": {"webkitgtk:browserOptions": browser_options}}
    xvfb_arguments = ["-a", "-s", "-screen 0 1280x1024x24"]
    with start_process(xvfb_path, *xvfb_arguments, driver_path, f"--port={port}"):
        session = wait_until(lambda: post_request("/session", {"capabilities": capabilities}))
        session_id = session["sessionId"]
        yield send_command
