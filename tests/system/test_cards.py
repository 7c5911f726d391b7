"""Simulated cards in real device processes."""

import json
import os
import signal

from conftest import CPU, WALLET, children_of, http, is_running, run, wait_until


def test_demo_names_each_fault_and_keeps_the_sound_cards_mining(farm):
    farm.start("demo", "--faults", "--backend", "cpu", "--workers", 1, "--threads", 1)
    expected = {
        ("card_dead", "sim1"): "it has hung",
        ("card_dead", "sim2"): "illegal memory access",
        ("card_quarantined", "sim3"): "of its hits are missing",
        ("card_quarantined", "sim4"): "",
        ("card_hot", "sim5"): "must cool to 75 C",
        ("card_back", "sim1"): "",
        ("card_back", "sim2"): "",
    }

    def events():
        seen = {(event["kind"], event["device"]): event["reason"] for event in farm.status()["events"]}
        return seen if expected.keys() <= seen.keys() else None

    seen = wait_until(events, "an event for each fault")
    assert all(reason in seen[key] for key, reason in expected.items()), seen
    assert not any(device in ("sim0", "sim6", "cpu") for _, device in seen)

    cards = farm.cards()
    for sound in (cards["healthy"], cards["numb"]):
        assert (sound["state"], sound["standing"], sound["wrong_hits"]) == ("hashing", "good", 0)
        assert 0 < sound["proven_low"] < sound["proven_hashes_per_second"] < sound["proven_high"]
        assert 0.5 < sound["proven_hashes"] / sound["hashes"] < 2
    assert (cards["drops"]["state"], cards["drops"]["hashes_per_second"]) == ("quarantined", 0)
    totals = [sum(cards[kind]["seconds"].values()) for kind in ("healthy", "hangs", "fails", "drops", "overheats")]
    assert max(totals) < 1.01 * min(totals)

    metrics = http(f"http://{farm.http}/metrics")[1]
    assert 'adit_device_temperature_celsius{worker="simulated",device="sim6"} 6' in metrics
    assert 'adit_device_fan_ratio{worker="simulated",device="sim0"}' in metrics
    assert 'adit_device_fan_ratio{worker="simulated",device="sim6"}' not in metrics
    assert 'adit_device_power_watts{worker="worker1"' not in metrics
    farm.assert_no_bad_shares()


def test_script_hears_of_cards_and_pools_and_names_never_reach_its_shell(farm, practice_pool, tmp_path):
    pool, heard = practice_pool("sha256d"), tmp_path / "heard"
    name = f"$(touch {tmp_path}/oops)'\"; touch {tmp_path}/oops"
    script = (
        f'printf "%s|%s|%s|%s\\n" "$ADIT_EVENT" "$ADIT_EVENT_WORKER" "$ADIT_EVENT_DEVICE" "$ADIT_EVENT_POOL" >>{heard}'
    )
    cards = ["--simulate", "crashes,vanishes,cooks,skips"]
    farm.mine("-a", "sha256d", "-o", pool.address, "-u", WALLET, "--name", name, "--on-event", script, *cards)
    kinds = ["card_dead", "card_missing", "card_hot", "card_quarantined"]
    expected = {f"{kind}|{name}|sim{index}|" for index, kind in enumerate(kinds)}
    wait_until(lambda: expected <= set(heard.read_text().splitlines()), "the cards' events")
    pool.kill()
    wait_until(lambda: f"pool_lost|||stratum+tcp://{pool.address}" in heard.read_text(), "the pool's event")
    assert not (tmp_path / "oops").exists()


def test_worker_ends_on_sigterm_while_its_devices_and_a_sensor_are_stuck(farm, practice_pool):
    farm.start("coordinator", "-a", "sha256d", "-o", practice_pool("sha256d").address, "-u", WALLET)
    worker = farm.add_worker("rig", "--simulate", "numb,healthy")
    farm.wait_for_state("rig", "hashing")
    children = children_of(worker.pid)
    for child in children:
        os.kill(child, signal.SIGSTOP)
    farm.process.send_signal(signal.SIGSTOP)
    assert worker.stop() == 0
    assert not any(map(is_running, children))


def test_burn_in_passes_a_sound_device_and_names_each_unfit_one():
    sound = run("burn-in", "--seconds", 2, *CPU)
    assert (sound.returncode, sound.stdout.splitlines()[0].split(": ")[-1]) == (0, "FIT")
    assert "%, " in sound.stderr

    kinds = "healthy,drops,forgetful,crashes,hangs"
    result = run("burn-in", "-a", "sha256d", "--seconds", 1, "--json", "--simulate", kinds)
    cards = json.loads(result.stdout)["cards"]
    assert (result.returncode, [card["fit"] for card in cards]) == (1, [True, False, False, False, False])
    assert 0.3 < cards[1]["kernels"][0]["error_rate"] < 0.7
    for card, words in zip(cards[2:], ["read back wrongly", "killed by signal", "has hung"], strict=True):
        assert words in card["fault"]
