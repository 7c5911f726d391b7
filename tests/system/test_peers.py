"""Two coordinators of one farm."""

import contextlib
import json
import signal
import socket
import time

import pytest
from conftest import ADIT, WALLET, Farm, http, run, wait_until

OTHER_WALLET = "0x00000000000000000000000000000000000b0b00"


class Pair:
    def __init__(self, spawn, pool, folder):
        self.spawn, self.pool, self.folder = spawn, pool, folder
        self.first, self.standby = Farm(spawn), Farm(spawn)
        self.both = ["--coordinator", self.first.address, "--coordinator", self.standby.address]

    def start(self, farm, *flags, peers=True, env=None):
        """Each has its own address among its peers, as when both read one file."""
        named = ["--peer", f"{self.first.address},{self.standby.address}"] if peers else []
        pool = ["-a", "sha256d", "-o", self.pool.address, "-u", WALLET, "--ramp", 0]
        farm.start("coordinator", *pool, *named, "--data-dir", self.folder / farm.address, *flags, env=env)
        farm.process.wait_for("coordinator on")

    def meet(self, *flags):
        for farm in (self.first, self.standby):
            self.start(farm, *flags)
        self.wait_until_in_touch()

    def wait_until_in_touch(self):
        for farm in (self.first, self.standby):
            wait_until(lambda it=farm: [each["problem"] for each in it.status()["peers"]] == [""], "the peer")

    def rig(self, name="rig", *flags):
        return self.spawn(ADIT, "worker", *self.both, "--name", name, "--node", name, "--simulate", "healthy", *flags)


@pytest.fixture
def pair(spawn, practice_pool, tmp_path):
    return Pair(spawn, practice_pool("sha256d", bits=14), tmp_path)


def test_switch_and_pause_hold_at_the_standby_once_the_first_is_gone(pair, practice_pool):
    pair.meet()
    rig = pair.rig()
    pair.first.wait_for_shares(worker="rig")
    other = practice_pool("gostd")
    switched = run("switch-pool", "-a", "gostd", "-o", other.address, "-u", OTHER_WALLET, *pair.both)
    assert (switched.returncode, switched.stderr) == (0, "")
    assert pair.first.call("pause").stderr == ""
    assert pair.standby.status()["paused"]
    wait_until(lambda: pair.standby.status()["algorithm"] == "gostd", "the standby to switch")

    pair.first.process.kill()
    assert rig.stop() == 0
    pair.rig()
    pair.standby.wait_for_state("rig", "paused")
    resumed = run("resume", *pair.both)
    assert (resumed.returncode, f"{pair.first.address} has not heard" in resumed.stderr) == (0, True), resumed.stderr
    pair.standby.wait_for_shares(worker="rig")
    assert pair.standby.device("rig")["algorithm"] == "gostd"
    assert pair.standby.call("switch-pool", "--back").returncode == 0

    pair.start(pair.first)
    wait_until(lambda: pair.first.status()["algorithm"] == "sha256d", "the first to hear of the way back")
    pair.first.wait_for_shares(worker="rig")
    assert not pair.first.status()["paused"]


def test_cpu_worker_keeps_its_name_when_it_moves_to_the_first(pair):
    pair.start(pair.standby)
    pair.spawn(ADIT, "worker", *pair.both, "--name", "rig", "--backend", "cpu", "--threads", 1)
    pair.standby.wait_for_shares(worker="rig")
    pair.start(pair.first)
    wait_until(lambda: pair.first.status()["connected_workers"] == 1, "the worker to move")
    assert [each["name"] for each in pair.first.status()["workers"]] == ["rig"]


def test_peer_that_wakes_while_it_is_being_called_leaves_no_connection_behind(pair):
    """A listener that never speaks stands for a frozen peer. It answers once the call has failed."""
    host, port = pair.standby.address.split(":")
    with socket.create_server((host, int(port))) as listener:
        listener.settimeout(30)
        pair.start(pair.first)
        connection, _ = listener.accept()
        wait_until(lambda: pair.first.status()["peers"][0]["problem"] == "it does not answer", "the call to fail")
    with connection, contextlib.suppress(ConnectionError):
        connection.sendall(bytes([0, 0, 0, 4, 0, 0, 0, 0, 0]))  # HTTP/2's empty SETTINGS frame
        connection.settimeout(3)
        while connection.recv(4096):  # This raises TimeoutError if the coordinator keeps its end open.
            pass


def test_command_tells_each_coordinator_that_it_is_given(pair):
    for farm in (pair.first, pair.standby):
        pair.start(farm, peers=False)
    rig = pair.rig()
    pair.first.wait_for_state("rig", "hashing")
    assert run("pause", "--worker", "rig", *pair.both).stdout == "paused 1 device(s)\n"
    assert run("pause", "--worker", "nobody", *pair.both).returncode == 1
    pair.first.process.kill()
    rig.kill()
    pair.rig()
    pair.standby.wait_for_state("rig", "paused")
    resumed = run("resume", *pair.both)
    assert (resumed.returncode, f"{pair.first.address} has not heard" in resumed.stderr) == (1, True)
    pair.standby.wait_for_state("rig", "hashing")
    assert json.loads(run("status", "--json", *pair.both).stdout)["connected_workers"] == 1


def test_clock_that_is_set_back_does_not_undo_a_resumption(pair, wall_clock):
    wall_clock.set_ahead(days=1)
    pair.start(pair.first, peers=False, env=wall_clock.env)
    rig = pair.rig()
    pair.first.wait_for_state("rig", "hashing")
    assert pair.first.call("pause").returncode == 0
    pair.first.wait_for_state("rig", "paused")
    time.sleep(0.5)
    rig.send_signal(signal.SIGSTOP)
    pair.first.process.kill()  # A clean stop would wait for a faked deadline, which the kernel takes as a real date.
    pair.first.process.wait()
    pair.start(pair.first, peers=False)
    assert pair.first.status()["paused"]
    assert pair.first.call("resume").returncode == 0
    rig.send_signal(signal.SIGCONT)
    pair.first.wait_for_state("rig", "hashing")


def test_report_and_shares_cover_the_peer_and_count_each_second_once(pair):
    pair.start(pair.standby)
    began = time.monotonic()
    pair.rig()
    pair.standby.wait_for_shares(worker="rig")
    pair.start(pair.first)
    pair.first.wait_for_state("rig", "hashing")
    pair.first.wait_for_shares(worker="rig")
    wait_until(lambda: pair.standby.status()["workers"] == [], "the standby to know where the rig is")
    time.sleep(5)
    pair.first.call("pause")
    pair.first.wait_for_state("rig", "paused")
    time.sleep(2)

    accepted = sum(farm.status()["shares"]["accepted"] for farm in (pair.first, pair.standby))
    for where in (["--coordinator", pair.standby.address], pair.both):
        (row,) = json.loads(run("report", "--json", "--since", "1d", "--by", "card", *where).stdout)["rows"]
        assert 3600 * (row["hashing_hours"] + row["lost_hours"]) == pytest.approx(time.monotonic() - began - 2, abs=2)
        assert 3600 * row["offline_hours"] < 1.5
        (summed,) = json.loads(run("shares", "--json", "--by", "all", "--result", "accepted", *where).stdout)["shares"]
        assert (summed["count"], summed["work"]) == (accepted, pytest.approx(row["accepted_hashes"]))
    listed = json.loads(pair.first.call("shares", "--json", "--result", "accepted").stdout)["shares"]
    assert len(listed) == accepted

    assert pair.standby.process.stop() == 0
    short = pair.first.call("report")
    assert (short.returncode, "rig" in short.stdout, pair.standby.address in short.stderr) == (1, True, True)
    assert pair.first.call("report", "--data-dir", pair.folder / pair.standby.address).returncode == 0


def test_either_one_restarts_reads_misses_and_retires_a_rig(pair):
    pair.meet()
    rig = pair.rig()
    pair.first.wait_for_state("rig", "hashing")
    wait_until(lambda: pair.standby.status()["peers"][0]["workers"] == 1, "the standby to hear of the rig")
    assert pair.standby.call("restart", "--worker", "rig").stdout == "restarted 1 device(s)\n"
    wait_until(lambda: "restarts sim0" in pair.standby.call("logs", "--worker", "rig").stdout, "the rig's log")
    assert run("restart", "--worker", "rig", *pair.both).stdout == "restarted 1 device(s)\n"
    assert [each["kind"] for each in pair.first.status()["events"]].count("cards_restarted") == 2
    rig.kill()
    for farm in (pair.first, pair.standby):
        wait_until(lambda it=farm: [each["lost"] for each in it.status()["workers"]] == [True], "the rig to be lost")
    events = [each for farm in (pair.first, pair.standby) for each in farm.status()["events"]]
    assert [each["kind"] for each in events].count("worker_lost") == 2
    assert pair.standby.call("retire", "--worker", "rig").stdout == "retired 1 worker(s)\n"
    assert pair.first.status()["workers"] == []


def test_peers_whose_settings_differ_say_so(pair):
    pair.start(pair.first, "--power-cap", "900")
    pair.start(pair.standby)
    pair.wait_until_in_touch()
    assert "differs in power-cap" in pair.standby.call("status").stdout
    assert f'adit_peer_alike{{peer="{pair.standby.address}"}} 0' in http(f"http://{pair.first.http}/metrics")[1]
    pair.standby.process.kill()
    pair.first.process.wait_for("a peer cannot be reached")


def test_revocation_reaches_the_peer_and_outlasts_its_restart(pair, tmp_path):
    keys = tmp_path / "keys"
    assert run("init", keys, "--worker", "rig").returncode == 0
    pair.first.credentials = pair.standby.credentials = ["--credentials", keys / "operator.pem"]
    pair.meet("--credentials", keys / "coordinator.pem")
    rig = pair.rig("rig", "--credentials", keys / "worker-rig.pem")
    pair.first.wait_for_state("rig", "hashing")
    wait_until(lambda: pair.standby.call("revoke", "--worker", "rig").returncode == 0, "the standby to know the key")
    for farm in (pair.first, pair.standby):
        rig.wait_for(f"{farm.address}, which will be tried again: this key is revoked")
    for farm in (pair.first, pair.standby):
        assert farm.process.stop() == 0
    pair.start(pair.first, "--credentials", keys / "coordinator.pem")
    pair.rig("rig", "--credentials", keys / "worker-rig.pem").wait_for("this key is revoked")
