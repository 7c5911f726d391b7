"""The journal with a wrong clock, on bad disks, and with very many shares."""

import contextlib
import csv
import json
import os
import pathlib
import resource
import shutil
import sqlite3
import subprocess
import time

import pytest
from conftest import ADIT, PATIENCE, ROOT, SANITIZED, WALLET, do_without, free_port, need, output_of, run, wait_until


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data ?#%41"  # what means something in a URI


@pytest.fixture
def flags(practice_pool, data):
    return ["-a", "sha256d", "-o", practice_pool("sha256d").address, "-u", WALLET, "--data-dir", data]


def ask(folder, query):
    with contextlib.closing(sqlite3.connect(folder / "journal.db")) as journal:
        return journal.execute(query).fetchone()[0]


def released_journal(folder, more_shares=0):
    """Of the first release, and a lone file. The further shares are a second apart in threes, and `work` counts them."""
    folder.mkdir()
    with contextlib.closing(sqlite3.connect(folder / "journal.db")) as journal:
        journal.executescript((ROOT / "tests/released/0.1.0/journal.sql").read_text())
        journal.execute(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ?) INSERT INTO shares "
            "SELECT i + 9, ? + i / 3, 'rig' || (i % 50), 'gpu0', 'pool', 'sha256d', i, hex(randomblob(32)), 'accepted', '' "
            "FROM n",
            (more_shares, int(time.time())),
        )
        journal.commit()
        journal.execute("PRAGMA journal_mode = WAL")


def test_start_with_the_clock_years_ahead_deletes_nothing(farm, flags, data, wall_clock):
    released_journal(data)
    wall_clock.set_ahead(days=730)
    coordinator = farm.start("coordinator", *flags, env=wall_clock.env)
    coordinator.wait_for("coordinator on")
    wait_until(lambda: ask(data, "SELECT max(until) FROM stretches") > time.time() + 700 * 86400, "it to prune")
    assert (ask(data, "SELECT count(*) FROM shares"), ask(data, "SELECT count(*) FROM hours")) == (2, 1)


def test_journal_that_is_unreadable_at_the_start_is_taken_up_when_it_is_back(farm, flags, data, practice_pool):
    chosen = practice_pool("sha256d")
    coordinator = farm.start("coordinator", *flags)
    farm.add_worker("resting")
    liar = farm.add_worker("liar", "--simulate", "skips")
    farm.wait_for_shares()
    farm.wait_for_state("liar", "quarantined")
    assert farm.call("pause", "--worker", "resting").returncode == 0
    assert farm.call("switch-pool", "-o", chosen.address, "-u", WALLET).returncode == 0
    assert (liar.stop(), coordinator.stop(), chosen.stop()) == (0, 0, 0)

    away = data.rename(data.with_name("away"))
    data.symlink_to(data.with_name("back"))
    coordinator = farm.start("coordinator", *flags)
    farm.add_worker("late")
    farm.wait_for_shares(worker="late")
    unstored = farm.call("pause", "--worker", "late")
    assert (unstored.returncode, "a restart would undo it" in unstored.stderr) == (1, True)
    away.rename(data.with_name("back"))
    coordinator.wait_for("will be tried again: stratum")
    practice_pool("sha256d", port=chosen.port)
    wait_until(lambda: chosen.address in farm.status()["upstreams"][0]["url"], "the chosen pool")
    assert coordinator.stop() == 0

    farm.start("coordinator", *flags).wait_for("coordinator on")
    status = farm.status()
    assert chosen.address in status["upstreams"][0]["url"]
    assert status["shares"]["accepted"] == ask(data, "SELECT count(*) FROM shares WHERE result = 'accepted'") >= 6
    for name in ("resting", "late"):
        farm.wait_for_state(name, "paused")
    farm.add_worker("new-pod", "--simulate", "skips")
    assert wait_until(lambda: farm.device("new-pod"), "the new pod")["standing"] != "good"


def test_commands_say_when_the_journal_is_behind(farm, flags, data):
    def allow_files_of(size):
        resource.prlimit(miner.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    miner = farm.mine(*flags)
    farm.wait_for_shares()
    assert farm.call("shares").returncode == 0
    allow_files_of(1)
    farm.wait_for_shares()
    for command in (["shares"], ["report"], ["shares", "--data-dir", data], ["report", "--data-dir", data]):
        result = run(*command) if data in command else farm.call(*command)
        assert (result.returncode, "the journal is behind" in result.stderr) == (1, True), result.stderr
    for command in (["resume"], ["switch-pool", "--back"], ["pause"]):
        result = farm.call(*command)
        assert (result.returncode, "a restart would undo it" in result.stderr) == (1, True), result.stderr
    accepted = farm.status()["shares"]["accepted"]

    allow_files_of(resource.RLIM_INFINITY)
    result = farm.call("shares", "--by", "all", "--result", "accepted", "--json")
    assert (result.returncode, json.loads(result.stdout)["shares"][0]["count"] >= accepted) == (0, True)
    miner.kill()
    miner.wait()
    farm.mine(*flags).wait_for("still paused")


def test_disk_that_hangs_holds_up_neither_the_mining_nor_the_end(farm, flags, data):
    data.mkdir()
    os.mkfifo(data / "journal.db")  # to open it waits for a writer
    miner = farm.mine(*flags)
    farm.wait_for_shares()
    assert "does not answer" in farm.call("shares").stderr
    assert miner.stop() == 0
    assert "is lost with this run" in miner.output()


@pytest.mark.parametrize("suffixes", [[""], ["", "-wal"], ["", "-wal", "-shm"]])
def test_journal_on_read_only_media_is_read(tmp_path, data, suffixes):
    need("bwrap")
    read_only = ["bwrap", "--ro-bind", "/", "/"]
    if subprocess.run([*read_only, "true"], check=False).returncode != 0:
        do_without("bwrap may not make a namespace here")
    released_journal(tmp_path / "live")
    data.mkdir()
    with contextlib.closing(sqlite3.connect(tmp_path / "live" / "journal.db")) as journal:
        journal.execute("UPDATE shares SET worker = 'logged'")
        journal.commit()
        for suffix in suffixes:
            shutil.copy(tmp_path / "live" / f"journal.db{suffix}", data)

    def rows(command):
        return list(csv.DictReader(output_of(*read_only, ADIT, *command, "--data-dir", data, "--csv").splitlines()))

    assert [row["worker"] for row in rows(["shares"])] == ["logged" if "-wal" in suffixes else "first"]
    assert [row["hashes"] for row in rows(["report", "--since", "1d"])] == ["900"]


def peak_bytes(command, output):
    """A child's own figure would begin at the size of this process, so it is read while the child waits for us."""
    peak = 0
    with subprocess.Popen([ADIT, *map(str, command)], stdout=subprocess.PIPE) as process, output.open("wb") as file:
        while piece := process.stdout.read(1 << 16):
            file.write(piece)
            for line in pathlib.Path(f"/proc/{process.pid}/status").read_text().splitlines():
                peak = max(peak, int(line.split()[1]) << 10) if line.startswith("VmHWM") else peak
    assert process.returncode == 0
    return peak


@pytest.mark.parametrize("form", ["csv", "json", "table"])
def test_shares_are_streamed_whole_and_in_order(tmp_path, data, form):
    many = 100_000
    released_journal(data, many)
    command = ["shares", "--data-dir", data, *([] if form == "table" else [f"--{form}"])]
    few = peak_bytes([*command, "--limit", many // 5], tmp_path / "few")
    all_of_them = peak_bytes([*command, "--limit", many], tmp_path / "all")
    text = (tmp_path / "all").read_text()
    if form == "json":
        work = [row["work"] for row in json.loads(text)["shares"]]
    else:
        work = [float(line.replace(",", " ").split()[6]) for line in text.splitlines()[1:]]
    assert work == list(range(1, many + 1))
    if not SANITIZED:  # ASan holds on to what is freed
        assert all_of_them - few < 8 << 20


@pytest.mark.parametrize("who_leaves", ["the caller", "the coordinator"])
def test_query_ends_when_nobody_waits_for_it(farm, data, who_leaves):
    flags = ["-a", "sha256d", "-o", f"127.0.0.1:{free_port()}", "-u", WALLET, "--data-dir", data]
    coordinator = farm.start("coordinator", *flags)
    coordinator.wait_for("coordinator on")
    wait_until(lambda: ask(data, "SELECT count(*) FROM stretches"), "it to prune, which it then leaves for a minute")
    # Shares without end, of which none is the wanted worker's. To prune is to count them, so that is made to fail first.
    with contextlib.closing(sqlite3.connect(data / "journal.db")) as journal:
        journal.executescript(
            "CREATE TRIGGER unpruned BEFORE UPDATE ON stretches BEGIN SELECT raise(ABORT, 'not now'); END;"
            "ALTER TABLE shares RENAME TO real_shares;"
            "CREATE VIEW shares AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
            "SELECT i id, i time, 'rig' || i worker, '' device, '' pool, '' algorithm, 1 work, '' result FROM n"
        )

    def ticks():
        fields = pathlib.Path(f"/proc/{coordinator.pid}/stat").read_text().rpartition(")")[2].split()
        return int(fields[11]) + int(fields[12])

    def is_busy():
        """Whether it takes over a tenth of a core for a second."""
        before = ticks()
        time.sleep(1)
        return ticks() - before > os.sysconf("SC_CLK_TCK") / 10

    command = [ADIT, "shares", "--by", "worker", "--worker", "none", "--coordinator", farm.address]
    with subprocess.Popen(command) as caller:
        wait_until(is_busy, "the query")
        if who_leaves == "the caller":
            caller.terminate()
            wait_until(lambda: not is_busy(), "the query to end")
        else:
            assert (coordinator.stop(), caller.wait(PATIENCE)) == (0, 1)
