"""Follows docs/walkthrough.md in one shell, and checks that the manual has a place for every command."""

import csv
import os
import re

import pytest
from conftest import ADIT, ROOT, SANITIZED, children_of, is_running, output_of, run, wait_until

PAGE = (ROOT / "docs" / "walkthrough.md").read_text()
OPERATING = (ROOT / "docs" / "operating.md").read_text()


class Reader:
    """Types the page's commands into a shell that ends at the first failure, and saves the page's files."""

    def __init__(self, network):
        self.home = network.volume("home")
        os.mkfifo(self.home / "keyboard")
        self.keyboard = os.open(self.home / "keyboard", os.O_RDWR)
        folders = {"/home": self.home, "/tmp": network.volume("tmp")}
        env = {"HOME": "/home", "PWD": "/home", "ADIT_THREADS": "1"}
        self.host = network.host("desk", writable=folders, env=env)
        self.shell = self.host.start("bash", "-e", "keyboard")
        self.blocks = re.findall(r"```(sh|toml)\n(.*?)```", PAGE, re.DOTALL)

    def save_file(self):
        kind, text = self.blocks.pop(0)
        assert kind == "toml"
        (self.home / "farm.toml").write_text(text)

    def type_commands(self):
        """Gives what they printed."""
        kind, text = self.blocks.pop(0)
        assert kind == "sh"
        printed_before = len(self.shell.output())
        prompt = f"[{len(self.blocks)} blocks are left]"
        os.write(self.keyboard, f"{text}echo '{prompt}'\n".encode())
        self.shell.wait_for(prompt)
        return self.shell.output()[printed_before:]

    def cards(self):
        """By the name of the worker, since each has one."""
        workers = self.host.status("--credentials=keys/operator.pem")["workers"]
        return {worker["name"]: card for worker in workers for card in worker["devices"]}


@pytest.fixture
def reader(network):
    reader = Reader(network)
    yield reader
    os.close(reader.keyboard)


@pytest.mark.skipif(SANITIZED, reason="with sanitizers, a full-size cache takes longer than the page's 40 s to build")
def test_one_rig_grows_into_a_mixed_farm_with_a_report(reader):
    reader.type_commands()
    assert re.search(r"^rig1 .* hashing ", reader.type_commands(), re.MULTILINE)

    reader.save_file()
    reader.type_commands()
    reader.host.wait_for_miners(3, "--credentials=keys/operator.pem")
    places = re.findall(r"^\| `(\S+)` \| `(\w+)` \| `(\w+)` \|", PAGE, re.MULTILINE)
    assert sorted((name, card["group"], card["source"]) for name, card in reader.cards().items()) == places
    assert "acme-1" in reader.type_commands()

    def settled_source():
        card = reader.cards()["rig1"]
        return "trial" not in card.get("why", "trial") and card["source"]

    reader.save_file()
    reader.type_commands()
    wait_until(settled_source, "the trials")
    wait_until(lambda: settled_source() == "etc", "the coin that pays better")
    assert reader.cards()["acme-1"]["source"] == "acme"
    assert "MARGIN" in reader.type_commands()

    report = reader.type_commands()
    assert re.findall(r"^(customer|own) +(\w+) ", report, re.MULTILINE) == [
        ("customer", "acme"),
        ("own", "etc"),
        ("own", "rvn"),
    ]
    rows = list(csv.DictReader((reader.home / "month.csv").read_text().splitlines()))
    (bill,) = (row for row in rows if row["group"] == "customer")
    assert float(bill["cost"]) / float(bill["kwh"]) == pytest.approx(0.15, rel=0.02)
    assert any(float(row["revenue"] or 0) > 0 for row in rows if row["group"] == "own")

    (bash,) = children_of(reader.shell.pid)
    assert children_of(bash)
    reader.type_commands()
    wait_until(lambda: not any(map(is_running, children_of(bash))), "every process to end")
    assert not reader.blocks


def test_every_command_has_a_row_in_the_manual():
    """A shell's completion script names every command, however --help arranges them."""
    commands = re.findall(r"__fish_use_subcommand.* -a '?([a-z-]+)", run("completion", "fish").stdout)
    assert {"mine", "search"} <= set(commands)
    assert sorted(re.findall(r"^\| \[?`adit ([a-z-]+)`", OPERATING, re.MULTILINE)) == sorted(commands)


def test_hash_and_search_print_what_the_manual_shows():
    example = re.search(r"```console\n(.*?)```", OPERATING.partition("\n## Checking a hash")[2], re.DOTALL)[1]
    steps = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", example, re.MULTILINE)
    script = "\n".join(['adit() { "$0" "$@"; }', *(command for command, _ in steps)])
    assert output_of("bash", "-ec", script, ADIT) == "".join(printed for _, printed in steps)
