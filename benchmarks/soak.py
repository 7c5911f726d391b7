#!/usr/bin/env python3
"""Runs a farm of real processes under steady faults and changing prices, with two coordinators and two sources. Then
it holds the pools' record, the journals and the metrics against each other. It fails if they disagree, or if a
coordinator or one of three watched workers has grown, in memory or in descriptors. It needs two cores to itself."""

import argparse
import collections
import contextlib
import functools
import http.server
import json
import pathlib
import random
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Callable, Sequence
from typing import NamedTuple

COORDINATORS = {"127.0.0.1:17928": "127.0.0.1:17929", "127.0.0.1:17930": "127.0.0.1:17931"}  # with each one's --http
FIRST = next(iter(COORDINATORS))
POOLS = {"127.0.0.1:17925": "sha256d", "127.0.0.1:17926": "sha256d", "127.0.0.1:17927": "erc918"}
FEED_PORT = 17924
SETTINGS = """
pool-timeout = 5
pool-retry = 10
feed-interval = 5
tariff = {{ url = "{feed}", pointer = "/kwh" }}

[source.sha]
algo = "sha256d"
url = "{}"
user = "soak"
pay = {{ url = "{feed}", pointer = "/sha", per = "kH/s" }}
fallback = [{{ url = "{}" }}]

[source.token]
algo = "erc918"
url = "http://{}"
user = "0x000000000000000000000000000000000000dEaD"
pay = {{ url = "{feed}", pointer = "/token", per = "kH/s" }}

[[group]]
name = "divided"
workers = ["*1"]
mine = {{ sha = 1, token = 1 }}

[[group]]
name = "rest"
mine = ["sha", "token"]
choose = "profit"
dwell = 60
""".format(*POOLS, feed=f"http://127.0.0.1:{FEED_PORT}/prices.json")
BAD_CARDS = ["hangs", "fails", "crashes", "vanishes", "skips", "drops", "corrupts", "repeats", "overheats", "numb"]
MOST_GROWTH = 0.05  # from the second sixth of the run to the last
NOISE_MIB = 0.75  # A worker's memory goes up and down by nearly this much as its cards restart and its link breaks.
WARM_UP_FAILOVERS = 5
GATHERING_SECONDS = 180
Undo = Callable[[], object]


class Size(NamedTuple):
    mebibytes: float  # of the process's own memory, without the files that it maps
    descriptors: int


def median_of(sizes: Sequence[Size]) -> Size:
    return Size(
        statistics.median_low(each.mebibytes for each in sizes),
        statistics.median_low(each.descriptors for each in sizes),
    )


class Part:
    """A process that can be ended and started again, until the stack closes. All its runs write to one log."""

    def __init__(self, stack: contextlib.ExitStack, log: pathlib.Path, *command: str) -> None:
        self.log, self.command = log, command
        self.start()
        stack.callback(self.end, signal.SIGKILL)

    def start(self) -> None:
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def end(self, how: signal.Signals = signal.SIGTERM) -> Undo:
        self.process.send_signal(how)
        self.process.send_signal(signal.SIGCONT)
        self.process.wait()
        return self.start

    def freeze(self) -> Undo:
        self.process.send_signal(signal.SIGSTOP)
        return lambda: self.process.send_signal(signal.SIGCONT)

    def size(self) -> Size:
        folder = pathlib.Path(f"/proc/{self.process.pid}")
        kibibytes = re.findall(r"RssAnon:\s*(\d+)", (folder / "status").read_text())[0]
        return Size(int(kibibytes) / 1024, len(list((folder / "fd").iterdir())))


class Feed:
    """Serves prices, until the stack closes."""

    def __init__(self, stack: contextlib.ExitStack, folder: pathlib.Path) -> None:
        class Quiet(http.server.SimpleHTTPRequestHandler):
            def log_message(self, *_: object) -> None:
                pass

        self.file, self.chance = folder / "prices.json", random.Random(2)
        self.change()
        server = http.server.ThreadingHTTPServer(
            ("127.0.0.1", FEED_PORT), functools.partial(Quiet, directory=str(folder))
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()
        stack.callback(server.shutdown)

    def change(self) -> None:
        self.file.write_text(json.dumps({name: self.chance.uniform(1, 4) for name in ("sha", "token", "kwh")}))

    def fail(self) -> Undo:
        self.file.unlink()
        return self.change


class Farm:
    def __init__(self, adit: str, folder: pathlib.Path, simulated: int, stack: contextlib.ExitStack) -> None:
        def part(name: str, *command: str) -> Part:
            return Part(stack, folder / f"{name}.log", *command)

        def worker(name: str, *flags: str, nice: str = "10") -> Part:
            """Niced, since in a real farm no worker takes the coordinator's processor."""
            time.sleep(0.3)  # each first times its kernels
            flags += (*(f"--coordinator={each}" for each in COORDINATORS), "--name", name, "--node", name)
            return part(name, "nice", "-n", nice, adit, "worker", *flags)

        def coordinator(name: str, address: str) -> Part:
            flags = ["--listen", address, "--http", COORDINATORS[address], "--data-dir", str(folder / name)]
            flags += [f"--peer={each}" for each in COORDINATORS]
            return part(name, adit, "coordinator", "-c", str(folder / "farm.toml"), *flags)

        self.adit = adit
        # Shares are so easy that the journal fills its cache in the first sixth of the run.
        pool = [adit, "pool", "--share-bits", "18", "--block-time", "20"]
        self.pools = [
            part(f"pool{index}", *pool, "-a", algorithm, "--listen", address)
            for index, (address, algorithm) in enumerate(POOLS.items())
        ]
        self.feed = Feed(stack, folder)
        (folder / "farm.toml").write_text(SETTINGS)
        self.coordinators = [coordinator(f"coordinator{index}", each) for index, each in enumerate(COORDINATORS)]
        kinds = (["healthy"] * max(simulated - len(BAD_CARDS), 1) + BAD_CARDS)[:simulated]
        self.workers = [worker(f"sim{index}", "--simulate", kind) for index, kind in enumerate(kinds)]
        self.workers += [worker(f"cpu{index}", "--backend", "cpu", "--threads", "1", nice="19") for index in range(2)]
        # These are never ended.
        self.watched = [*self.coordinators, self.workers[0], self.workers[-3], self.workers[-1]]

    def call(self, *command: str, at: str = FIRST) -> bytes:
        return subprocess.check_output([self.adit, *command, "--coordinator", at])

    def fail_over(self) -> None:
        """Lets the standby carry the whole farm for a while."""
        thaw = self.coordinators[0].freeze()
        time.sleep(45)
        thaw()
        time.sleep(15)

    def sizes_at_rest(self) -> list[Size]:
        """The sizes of the watched parts, once every worker is back at the first coordinator. A coordinator's memory
        depends on the workers that it holds, so only such readings can be compared."""
        deadline = time.monotonic() + GATHERING_SECONDS
        while (connected := json.loads(self.call("status", "--json"))["connected_workers"]) < len(self.workers):
            if time.monotonic() > deadline:
                sys.exit(f"only {connected} of {len(self.workers)} workers have come back to the first coordinator")
            time.sleep(2)
        readings = []
        for _ in range(5):
            time.sleep(2)
            readings.append([each.size() for each in self.watched])
        return [median_of(sizes) for sizes in zip(*readings, strict=True)]

    def pause(self, worker: Part) -> Undo:
        with contextlib.suppress(subprocess.CalledProcessError):  # one that was away for long is not known
            self.call("pause", "--worker", worker.log.stem)
        return lambda: self.call("resume")

    def strike(self, chance: random.Random) -> tuple[str, list[Undo]]:
        some, pool = chance.sample(self.workers, min(5, len(self.workers))), chance.choice(self.pools)
        mortal = [each for each in some if each not in self.watched]
        faults: list[tuple[str, int, Callable[[], list[Undo]]]] = [
            ("workers killed", 6, lambda: [each.end(signal.SIGKILL) for each in mortal]),
            ("workers restarted", 3, lambda: [each.end() for each in mortal]),
            ("workers frozen", 6, lambda: [each.freeze() for each in some]),
            ("worker paused", 2, lambda: [self.pause(some[0])]),
            ("pool restarted", 2, lambda: [pool.end()]),
            ("pool frozen", 2, lambda: [pool.freeze()]),
            ("coordinator frozen", 2, lambda: [chance.choice(self.coordinators).freeze()]),
            ("feed down", 1, lambda: [self.feed.fail()]),
        ]
        name, _, cause = chance.choices(faults, [weight for _, weight, _ in faults])[0]
        return name, cause()


def scrape() -> dict[str, int]:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    shares: collections.Counter[str] = collections.Counter()
    for address in COORDINATORS.values():
        with direct.open(f"http://{address}/metrics") as reply:
            counts = re.findall(r'^adit_shares_total\{result="(\w+)"} (\S+)', reply.read().decode(), re.MULTILINE)
        shares += collections.Counter({result: int(float(count)) for result, count in counts})
    return dict(shares)


def keeps_its_memory(sizes: Sequence[Size]) -> bool:
    early, last = sizes[1].mebibytes, sizes[-1].mebibytes
    return last - early <= max(MOST_GROWTH * early, NOISE_MIB)


def keeps_its_descriptors(sizes: Sequence[Size]) -> bool:
    """A passing connection or a restarting card can change one reading, but a leak raises all that follow it."""
    return min(each.descriptors for each in sizes[-2:]) <= max(each.descriptors for each in sizes[:2])


def soak(farm: Farm, seconds: float) -> bool:
    # Holding the farm starts threads and fills caches. So the standby meets a full load from the start, and again
    # before each reading, whatever the faults happen to be.
    for _ in range(WARM_UP_FAILOVERS):
        farm.fail_over()
    chance = random.Random(1)
    faults: collections.Counter[str] = collections.Counter()
    readings: list[list[Size]] = []
    for _ in range(6):
        began = time.monotonic()
        while time.monotonic() - began < seconds / 6:
            name, undos = farm.strike(chance)
            faults[name] += 1
            time.sleep(chance.uniform(1, 14))  # on both sides of the time in which a link is given up
            for undo in undos:
                undo()
            farm.feed.change()
            time.sleep(2)
            scrape()
        farm.fail_over()
        readings.append(farm.sizes_at_rest())
    print("faults:", dict(faults))
    is_flat = True
    for part, sizes in zip(farm.watched, zip(*readings, strict=True), strict=True):
        print(f"{part.log.stem}, MiB/descriptors:", *(f"{each.mebibytes:.1f}/{each.descriptors}" for each in sizes))
        is_flat &= keeps_its_memory(sizes) and keeps_its_descriptors(sizes)
    return is_flat


def records_agree(farm: Farm) -> bool:
    time.sleep(20)
    statuses = [json.loads(farm.call("status", "--json", at=each)) for each in COORDINATORS]
    for status in statuses:
        print("devices at the end:", {state: count for state, count in status["devices"].items() if count})
        print("accepted by source:", {each["name"]: each["shares"]["accepted"] for each in status["sources"]})
    farm.call("pause")
    time.sleep(10)
    metrics = scrape()
    journal = {
        row["result"]: row["count"] for row in json.loads(farm.call("shares", "--by", "result", "--json"))["shares"]
    }
    pools: collections.Counter[str] = collections.Counter()
    for pool in farm.pools:
        pool.end()
        for score in re.findall("^shares: (.*)", pool.log.read_text(), re.MULTILINE):
            pools.update({result: int(count) for count, result in re.findall(r"(\d+) (\w+)", score)})
    print(f"pools: {dict(pools)}\njournal: {journal}\nmetrics: {metrics}")
    unheard = pools["accepted"] - journal["accepted"]  # the pool's answer never came
    bad = (
        pools["duplicate"]
        + pools["invalid"]
        + sum(journal.get(each, 0) for each in ("rejected", "duplicate", "invalid"))
    )
    all_are_back = sum(status["connected_workers"] for status in statuses) == len(farm.workers)
    none_is_missed = not any(status["devices"]["offline"] for status in statuses)
    shares_agree = metrics == journal and 0 <= unheard <= journal.get("unknown", 0) and bad == 0
    return bool(shares_agree and all_are_back and none_is_missed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adit", help="the program")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--workers", type=int, default=200, help="with a simulated card; two more mine on the CPU")
    options = parser.parse_args()
    folder = pathlib.Path(tempfile.mkdtemp(prefix="adit-soak-"))
    print(f"logs and journal: {folder}", flush=True)
    with contextlib.ExitStack() as stack:
        farm = Farm(options.adit, folder, options.workers, stack)
        is_flat, agree = soak(farm, 60 * options.minutes), records_agree(farm)
    print(f"memory is flat: {is_flat}; the records agree: {agree}")
    return 0 if is_flat and agree else 1


if __name__ == "__main__":
    sys.exit(main())
