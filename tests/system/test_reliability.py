"""The promises of docs/reliability.md, on real processes."""

import contextlib
import csv
import json
import os
import pathlib
import random
import re
import select
import signal
import socket
import socketserver
import sqlite3
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from conftest import ADIT, CPU, SANITIZED, WALLET, Farm, children_of, free_port, http, run, wait_until


class Cable(socketserver.ThreadingTCPServer):
    """A link to a coordinator that can be cut, with or without a word to its ends."""

    daemon_threads = True

    def __init__(self, far_end):
        super().__init__(("127.0.0.1", 0), None)
        self.address, self.far_end = f"127.0.0.1:{self.server_address[1]}", far_end.split(":")
        self.sockets, self.silenced = [], set()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def finish_request(self, near, _):
        with contextlib.suppress(OSError), socket.create_connection(self.far_end) as far:
            self.sockets += [near, far]
            threading.Thread(target=self.carry, args=[far, near], daemon=True).start()
            self.carry(near, far)

    def carry(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if source not in self.silenced:
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)

    def cut(self, silently):
        for each in self.sockets:
            with contextlib.suppress(OSError):
                self.silenced.add(each) if silently else each.shutdown(socket.SHUT_RDWR)


def flags_for(pool, folder):
    return ["-a", "sha256d", "-o", pool.address, "-u", WALLET, "--data-dir", folder]


def sums(folder):
    rows = json.loads(run("shares", "--data-dir", folder, "--by", "result", "--json").stdout)["shares"]
    return {row["result"]: row["count"] for row in rows}


def accepted_by(pool):
    assert pool.stop() == 0
    return int(re.search(r"shares: (\d+) accepted, \d+ stale, 0 duplicate, 0 invalid\n$", pool.output())[1])


def test_journal_equals_the_pools_record_through_kills_stops_and_cut_links(farm, spawn, practice_pool, tmp_path):
    pool = practice_pool("sha256d", "--block-time", 2, bits=20)
    farm.start("coordinator", *flags_for(pool, tmp_path / "data"))
    with Cable(farm.address) as cable:
        far = spawn(ADIT, "worker", "--coordinator", cable.address, "--name", "far", *CPU)
        near = farm.add_worker("near")
        farm.wait_for_shares(worker="far")
        cable.cut(silently=False)
        farm.wait_for_shares(worker="far")
        cable.cut(silently=True)
        near.send_signal(signal.SIGSTOP)
        farm.wait_for_state("near", "offline")
        farm.wait_for_shares(worker="far")
        near.send_signal(signal.SIGCONT)
        farm.wait_for_shares(worker="near")
        near.kill()
        farm.wait_for_shares(worker="far")
        assert (far.stop(), farm.process.stop()) == (0, 0)
        cable.shutdown()
    recorded = sums(tmp_path / "data")
    assert recorded.pop("accepted") == accepted_by(pool)
    assert recorded.keys() <= {"stale"}


def test_coordinator_that_is_killed_loses_only_its_last_moments(farm, practice_pool, tmp_path):
    pool = practice_pool("sha256d", bits=20)
    farm.add_worker("rig")
    most_lost = 0
    for _ in range(3):
        coordinator = farm.start("coordinator", *flags_for(pool, tmp_path / "data"), "--max-share-rate", 30)
        farm.wait_for_shares(40)
        written = len(json.loads(farm.call("shares", "--json").stdout)["shares"])
        coordinator.kill()
        coordinator.wait()
        assert sum(sums(tmp_path / "data").values()) >= written
        most_lost += 30
    farm.start("coordinator", *flags_for(pool, tmp_path / "data"))
    assert wait_until(farm.status, "the coordinator")["shares"]["accepted"] >= 120
    assert farm.process.stop() == 0
    recorded, accepted = sums(tmp_path / "data"), accepted_by(pool)
    assert recorded["accepted"] <= accepted <= recorded["accepted"] + recorded.get("unknown", 0) + most_lost


class Node(BaseHTTPRequestHandler):
    """Gives one template. It takes no block while the server is `busy`."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        result = {"version": 2, "previousblockhash": "00" * 32, "coinbasevalue": 50, "transactions": [], "height": 9}
        result |= {"curtime": 7, "bits": "1e00ffff", "target": "00000f" + "f" * 58, "isvalid": True}
        refuses = request["method"] == "submitblock" and self.server.busy
        if request["method"] == "submitblock":
            result = self.server.blocks.append((request["params"][0], refuses))
        self.send_response(503 if refuses else 200)
        self.end_headers()
        self.wfile.write(b"busy" if refuses else json.dumps({"result": result}).encode())

    def log_message(self, *_):
        pass


def test_block_that_was_found_before_a_crash_is_sent_after_it(farm, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Node) as node:
        node.busy, node.blocks = True, []
        threading.Thread(target=node.serve_forever, args=[0.05], daemon=True).start()
        flags = ["-a", "sha256d", "-o", f"solo+http://127.0.0.1:{node.server_port}", "--data-dir", tmp_path / "data"]
        flags += ["--payout", "1BitcoinEaterAddressDontSendf59kuE"]
        miner = farm.mine(*flags)
        block, _ = wait_until(lambda: node.blocks, "a block")[0]
        miner.kill()
        miner.wait()
        node.busy = False
        farm.start("coordinator", *flags)
        wait_until(lambda: farm.status()["shares"]["accepted"] == 1, "the block to be settled")
        assert (block, False) in node.blocks
        node.shutdown()


def test_pause_quarantine_and_choice_of_pool_survive_a_restart(farm, practice_pool, tmp_path):
    flags = flags_for(practice_pool("sha256d"), tmp_path / "data")
    coordinator = farm.start("coordinator", *flags)
    paused, liar = farm.add_worker("=paused"), farm.add_worker("liar", "--simulate", "skips")
    farm.wait_for_shares(worker="=paused")
    farm.wait_for_state("liar", "quarantined")

    refused = farm.call("switch-pool", "-o", f"127.0.0.1:{free_port()}", "-u", WALLET)
    assert (refused.returncode, "refuses the connection" in refused.stderr) == (1, True)
    assert farm.call("switch-pool", "-a", "vblake", "-o", practice_pool("vblake").address, "-u", WALLET).returncode == 0
    wait_until(lambda: "vblake" in farm.call("shares", "--by", "algorithm", "--result", "accepted").stdout, "vblake")
    assert farm.call("pause", "--worker", "nobody").returncode == 1
    assert farm.call("pause", "--worker", "=paused").stdout == "paused 1 device(s)\n"
    wait_until(lambda: not children_of(paused.pid), "the device to be freed")
    second = run("coordinator", *flags, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0")
    assert (second.returncode, "its own --data-dir" in second.stderr) == (1, True)

    assert [process.stop() for process in (paused, liar, coordinator)] == [0, 0, 0]
    farm.start("coordinator", *flags)
    farm.add_worker("=paused")
    farm.add_worker("new-pod", "--simulate", "skips")
    farm.wait_for_state("=paused", "paused")
    assert wait_until(lambda: farm.device("new-pod"), "the new pod")["standing"] != "good"
    assert farm.status()["algorithm"] == "vblake"
    rows = list(csv.DictReader(farm.call("shares", "--csv", "--since", "1h").stdout.splitlines()))
    assert "'=paused" in {row["worker"] for row in rows}
    with contextlib.closing(sqlite3.connect(tmp_path / "data" / "journal.db")) as journal:
        assert journal.execute("SELECT sum(quarantined) FROM hours WHERE card = 'simulated-skips-0'").fetchone()[0] > 0

    assert farm.call("switch-pool", "--back").returncode == farm.call("resume").returncode == 0
    farm.wait_for_shares(worker="=paused")
    assert farm.status()["algorithm"] == "sha256d"


def test_mining_goes_on_without_a_journal(farm, practice_pool):
    farm.mine(*flags_for(practice_pool("sha256d"), "/proc/adit"))
    farm.wait_for_shares()
    assert "--data-dir" in wait_until(lambda: farm.status()["journal_problem"], "the alarm")
    assert "adit_journal_up 0" in http(f"http://{farm.http}/metrics")[1]


def test_workers_move_to_the_standby_with_their_pause_and_come_back(farm, spawn, practice_pool, tmp_path):
    standby, pool = Farm(spawn), practice_pool("sha256d")
    flags = [*flags_for(pool, tmp_path / "first"), "--pool-retry", 0.5]
    farm.start("coordinator", *flags).wait_for("mining sha256d")
    standby.start("coordinator", *flags_for(practice_pool("sha256d"), tmp_path / "second"))
    for name in ("busy", "resting"):
        farm.add_worker(name, "--coordinator", standby.address, *CPU)
        farm.wait_for_state(name, "hashing")
    farm.call("pause", "--worker", "resting")

    def both_are_at(coordinator):
        coordinator.wait_for_state("busy", "hashing")
        coordinator.wait_for_shares(worker="busy")
        coordinator.wait_for_state("resting", "paused")

    both_are_at(farm)
    farm.process.kill()
    both_are_at(standby)
    farm.start("coordinator", *flags)
    both_are_at(farm)
    pool.kill()
    both_are_at(standby)
    practice_pool("sha256d", port=pool.port)
    both_are_at(farm)
    assert not [event for event in standby.status()["events"] if event["kind"] == "worker_lost"]


def test_out_of_descriptors_new_workers_are_refused_and_the_old_mine_on(farm, spawn, practice_pool, tmp_path):
    flags = ["--listen", farm.address, "--http", farm.http, *flags_for(practice_pool("sha256d"), tmp_path / "data")]
    coordinator = spawn("prlimit", "--nofile=200", ADIT, "coordinator", *flags)
    farm.add_worker("old")
    farm.wait_for_shares()

    def accepted():
        return float(
            re.search(r'adit_shares_total{result="accepted"} (\S+)', http(f"http://{farm.http}/metrics")[1])[1]
        )

    with contextlib.ExitStack() as crowd:
        for _ in range(300):
            crowd.enter_context(socket.create_connection(farm.address.split(":")))
        coordinator.wait_for("for want of file descriptors")
        before = accepted()
        wait_until(lambda: accepted() > before + 10, "shares meanwhile")
    farm.add_worker("new")
    farm.wait_for_shares(worker="new")


def frame(kind, flags, stream, payload=b""):
    return len(payload).to_bytes(3, "big") + bytes([kind, flags]) + stream.to_bytes(4, "big") + payload


def greeting(name, instance, protocol=2):
    """A worker's first bytes, spelt out: HTTP/2, then a gRPC message with a Hello."""

    def field(number, data):
        return bytes([number << 3 | 2, len(data)]) + data

    headers = {":method": "POST", ":scheme": "http", ":path": "/adit.v1.Farm/Mine", ":authority": "farm"}
    headers |= {"content-type": "application/grpc", "te": "trailers"}
    block = b"".join(bytes([0, len(k)]) + k.encode() + bytes([len(v)]) + v.encode() for k, v in headers.items())
    device = field(1, b"gpu0") + field(7, b"sha256d")
    hello = bytes([8, protocol]) + field(2, name) + b"\x19" + instance + field(5, device)
    message = b"\0" + (len(hello) + 2).to_bytes(4, "big") + field(1, hello)
    return b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(4, 0, 0) + frame(1, 4, 1, block) + frame(0, 0, 1, message)


def converse(address, data, until):
    with socket.create_connection(address.split(":"), timeout=60) as client:
        client.sendall(data)
        heard = b""
        while until not in heard:
            piece = client.recv(65536)
            assert piece, heard
            heard += piece


def test_worker_of_another_protocol_is_told_why(farm, practice_pool, tmp_path):
    farm.start("coordinator", *flags_for(practice_pool("sha256d"), tmp_path / "data")).wait_for("coordinator on")
    converse(farm.address, greeting(b"rig", bytes(8), protocol=0), until=b"upgrade the older")


def network_sockets(process):
    links = [os.readlink(each) for each in pathlib.Path(f"/proc/{process.pid}/fd").iterdir()]
    inodes = re.findall(r"socket:\[(\d+)]", " ".join(links))
    return set(inodes) - set(pathlib.Path("/proc/net/unix").read_text().split())


def test_workers_keep_no_socket_to_a_frozen_coordinator_that_wakes(spawn):
    """A listener that never speaks stands for the coordinator. The workers share a busy core, so that gRPC has time to
    connect again before they drop its channel."""
    one_core = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
    load = spawn(*one_core, "sh", "-c", "while :; do :; done")
    with contextlib.ExitStack() as stack:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            flags = ["--coordinator", f"127.0.0.1:{listener.getsockname()[1]}", "--simulate", "healthy"]
            workers = [spawn(*one_core, "nice", ADIT, "worker", *flags) for _ in range(24)]
            for worker in workers:
                worker.wait_for("it does not answer")
            load.stop()
            while select.select([listener], [], [], 0)[0]:
                connection = stack.enter_context(listener.accept()[0])
                with contextlib.suppress(OSError):  # The worker has closed some already.
                    connection.sendall(frame(4, 0, 0))
                    connection.shutdown(socket.SHUT_WR)
        for worker in workers:
            wait_until(lambda it=worker: not network_sockets(it), "the worker to close its sockets")


def test_connection_that_was_given_up_during_a_stall_is_not_served(farm, practice_pool, tmp_path):
    coordinator = farm.start("coordinator", *flags_for(practice_pool("sha256d"), tmp_path / "data"))
    coordinator.wait_for("coordinator on")
    coordinator.send_signal(signal.SIGSTOP)
    os.waitpid(coordinator.pid, os.WUNTRACED)
    address = farm.address.split(":")
    with socket.create_connection(address, 60) as given_up, socket.create_connection(address, 60) as waiting:
        given_up.shutdown(socket.SHUT_WR)
        coordinator.send_signal(signal.SIGCONT)
        assert waiting.recv(100) != b""
        assert given_up.recv(100) == b""


def resident_bytes(process):
    return int(pathlib.Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def test_ten_thousand_reconnects_leave_memory_descriptors_and_series_flat(farm, practice_pool, tmp_path):
    coordinator = farm.start("coordinator", *flags_for(practice_pool("sha256d"), tmp_path / "data"), "--quiet")
    wait_until(lambda: farm.status()["has_job"], "a job")
    chance = random.Random(1)

    def size_after(reconnects):
        for number in range(reconnects):
            converse(farm.address, greeting(b"rig%d" % (number % 50), chance.randbytes(8)), until=b"sha256d")
        wait_until(lambda: farm.status()["connected_workers"] == 0, "the streams to close")
        size = resident_bytes(coordinator)
        series = len(re.findall(r"^adit_hashes_total", http(f"http://{farm.http}/metrics")[1], re.MULTILINE))
        return size, len(os.listdir(f"/proc/{coordinator.pid}/fd")), series

    before, after = size_after(2000), size_after(10_000)
    if not SANITIZED:  # ASan holds on to what is freed
        assert after[0] - before[0] < 4 << 20
    assert after[1] - before[1] < 5
    assert after[2] - before[2] < 5


@pytest.mark.skipif(SANITIZED, reason="ASan holds on to what is freed")
def test_memory_of_a_burst_of_connections_is_given_back(farm, practice_pool, tmp_path):
    coordinator = farm.start("coordinator", *flags_for(practice_pool("sha256d"), tmp_path / "data"), "--quiet")
    wait_until(lambda: farm.status()["has_job"], "a job")
    before = resident_bytes(coordinator)
    with contextlib.ExitStack() as stack:
        for _ in range(800):
            client = stack.enter_context(socket.create_connection(farm.address.split(":"), timeout=60))
            assert client.recv(100) != b""
        converse(farm.address, greeting(b"rig", bytes(range(8))), until=b"sha256d")  # Its record pins the heap's top.
        burst = resident_bytes(coordinator) - before
    wait_until(lambda: resident_bytes(coordinator) - before < burst / 2, "half of the memory to be given back")


@pytest.mark.skipif(SANITIZED, reason="ASan holds on to what is freed")
def test_scrapes_reuse_each_others_memory(farm, practice_pool, tmp_path):
    coordinator = farm.start("coordinator", *flags_for(practice_pool("sha256d"), tmp_path / "data"), "--quiet")
    wait_until(lambda: farm.status()["has_job"], "a job")
    for number in range(250):
        converse(farm.address, greeting(b"rig%d" % number, (number + 1).to_bytes(8, "little")), until=b"sha256d")

    def size_after(scrapes):
        for _ in range(scrapes):
            assert "rig249" in http(f"http://{farm.http}/metrics")[1]
        return resident_bytes(coordinator)

    first = size_after(1)
    assert size_after(16) - first < 3 << 20  # It is over 4 MiB if each thread keeps its own.


def test_bench_farm_keeps_every_simulated_device_hashing():
    figures = json.loads(run("bench", "farm", "--workers", 20, "--jobs", 1, "--seconds", 3, "--tls", "--json").stdout)
    assert figures["hashing_devices"] == 160
    assert figures["job_p99_ms"] > 0 < figures["bare_p99_ms"]
