"""Runs the built program, and the outside programs that it must work with, as real processes on loopback."""

import json
import os
import pathlib
import shutil
import socket
import subprocess
import time
import urllib.error
import urllib.request

import pytest

ROOT = pathlib.Path(__file__).parents[2]
ADIT = os.environ.get("ADIT_PROGRAM", str(ROOT / "build" / "adit"))
WALLET = "0x000000000000000000000000000000000000dEaD"
ALGORITHMS = ["erc918", "gostd", "sha256d", "vblake"]
CPU = ["--backend", "cpu", "--threads", "1"]
SANITIZED = "ADIT_SANITIZED" in os.environ
PATIENCE = 300 if SANITIZED else 90  # seconds; only a failing test waits this long

_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
_ports_given = set()


def do_without(reason):
    (pytest.fail if os.environ.get("ADIT_REQUIRE_TOOLS") else pytest.skip)(reason)


def need(*programs):
    for program in programs:
        if shutil.which(program) is None:
            do_without(f"{program} is not installed")


def vectors(algorithm):
    return json.loads((ROOT / "tests" / "vectors" / f"{algorithm}.json").read_text())


def free_port():
    """Below the range from which the kernel gives ports to clients, so that it stays free."""
    for port in range(20000 + os.getpid() % 100 * 100, 32000):
        with socket.socket() as probe:
            if port not in _ports_given and probe.connect_ex(("127.0.0.1", port)) != 0:
                _ports_given.add(port)
                return port
    raise RuntimeError("no free port")


def wait_until(condition, what):
    """Gives the first true value. A server that is not up yet counts as false."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        try:
            if value := condition():
                return value
        except OSError:
            pass
        time.sleep(0.05)
    pytest.fail(f"gave up waiting for {what}")


def wait_for_port(port):
    wait_until(lambda: socket.create_connection(("127.0.0.1", port)).close() or True, f"port {port}")


def http(url, body=None, headers=None):
    """Gives the status and the text."""
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json", **(headers or {})})
    try:
        with _direct.open(request, timeout=PATIENCE) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def rpc(url, method, *params, headers=None):
    reply = json.loads(http(url, {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, headers)[1])
    if reply.get("error"):
        raise OSError(f"{method}: {reply['error']}")
    return reply["result"]


def run(*arguments, **options):
    command = [ADIT, *map(str, arguments)]
    options = {"stdin": subprocess.DEVNULL, **options}
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False, **options)


def output_of(*command, given=None, **options):
    """Of any program, which reads `given` as JSON. A failure is an OSError, with what it printed."""
    options = {"input": "" if given is None else json.dumps(given), "timeout": PATIENCE, **options}
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    if result.returncode != 0:
        raise OSError(f"status {result.returncode}: {result.stderr}{result.stdout}")
    return result.stdout


def children_of(pid):
    return [int(word) for word in pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def is_running(pid):
    try:
        return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class Process(subprocess.Popen):
    def __init__(self, command, log, env):
        self.log = log
        with log.open("w") as file:
            super().__init__(command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, env={**os.environ, **env})

    def output(self):
        return self.log.read_text()

    def wait_for(self, text):
        wait_until(lambda: self.poll() is not None or text in self.output(), f"'{text}' in {self.log.name}")
        assert text in self.output()

    def stop(self):
        self.terminate()
        return self.wait(PATIENCE)


@pytest.fixture(autouse=True)
def own_state_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def spawn(tmp_path):
    """Starts a process that ends with the test. Its output is shown if the test fails."""
    processes = []

    def start(*command, env=None):
        log = tmp_path / f"{len(processes)}-{pathlib.Path(command[0]).name}.log"
        env = {"XDG_STATE_HOME": str(tmp_path / f"state{len(processes)}"), **(env or {})}
        processes.append(Process(list(map(str, command)), log, env))
        return processes[-1]

    yield start
    for process in reversed(processes):
        process.kill()
        process.wait()
        print(f"--- {' '.join(process.args)}\n{process.output()[-3000:]}")


class WallClock:
    """The date of each process that is started with `env`. A running one follows a change within a second."""

    def __init__(self, file):
        need("faketime")
        self.file = file
        self.env = {
            "LD_PRELOAD": output_of("faketime", "-m", "now", "printenv", "LD_PRELOAD").strip(),
            "FAKETIME_TIMESTAMP_FILE": str(file),
            "FAKETIME_CACHE_DURATION": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }

    def set_ahead(self, days):
        """To set the clock back, start it ahead. libfaketime shifts asio's steady timers too, and a date further back
        than the host's last boot stops them."""
        assert days >= 0
        draft = self.file.with_suffix(".draft")
        draft.write_text(f"+{days}d")
        draft.replace(self.file)


@pytest.fixture
def wall_clock(tmp_path):
    return WallClock(tmp_path / "clock")


class Farm:
    """`adit coordinator` or `adit mine`, on ports of its own."""

    def __init__(self, spawn):
        self.spawn = spawn
        self.address = f"127.0.0.1:{free_port()}"
        self.http = f"127.0.0.1:{free_port()}"
        self.process = None
        self.credentials = []  # the operator's flags

    def start(self, command, *arguments, env=None):
        self.process = self.spawn(ADIT, command, "--listen", self.address, "--http", self.http, *arguments, env=env)
        return self.process

    def mine(self, *arguments, env=None):
        return self.start("mine", *CPU, *arguments, env=env)

    def add_worker(self, name, *arguments):
        return self.spawn(ADIT, "worker", "--coordinator", self.address, "--name", name, *(arguments or CPU))

    def call(self, *arguments):
        return run(*arguments, "--coordinator", self.address, *self.credentials)

    def status(self):
        result = self.call("status", "--json")
        if result.returncode != 0:
            raise OSError(result.stderr)
        return json.loads(result.stdout)

    def device(self, worker):
        return next((each["devices"][0] for each in self.status()["workers"] if each["name"] == worker), {})

    def cards(self):
        """By the kind of simulation."""
        devices = [device for worker in self.status()["workers"] for device in worker["devices"]]
        return {device["model"].removeprefix("simulated: "): device for device in devices}

    def wait_for_state(self, worker, state):
        wait_until(lambda: self.device(worker).get("state") == state, f"{worker} to be {state}")

    def wait_for_shares(self, count=3, worker=None):
        """Until that many more are accepted."""

        def accepted():
            return (self.device(worker) if worker else self.status()).get("shares", {}).get("accepted", 0)

        goal = wait_until(lambda: [accepted()], "the coordinator")[0] + count
        wait_until(lambda: accepted() >= goal, "accepted shares")

    def wait_for_problem(self, text, pool=0):
        problem = wait_until(lambda: self.status()["upstreams"][pool]["problem"], "a problem")
        assert text in problem
        return problem

    def assert_no_bad_shares(self):
        shares = self.status()["shares"]
        assert shares["rejected"] + shares["duplicate"] + shares["invalid"] == 0


@pytest.fixture
def farm(spawn):
    return Farm(spawn)


@pytest.fixture
def practice_pool(spawn):
    """Gives the process, with its `address`."""

    def start(algorithm, *arguments, port=None, bits=None):
        port = port or free_port()
        bits = bits or (14 if algorithm == "gostd" else 18)
        pool = spawn(ADIT, "pool", "-a", algorithm, "--listen", f"127.0.0.1:{port}", "--share-bits", bits, *arguments)
        pool.port, pool.address = port, f"127.0.0.1:{port}"
        pool.wait_for("practice pool at")
        return pool

    return start


@pytest.fixture
def network(spawn, tmp_path):
    from hosts import Network  # which imports this file

    return Network(spawn, tmp_path)
