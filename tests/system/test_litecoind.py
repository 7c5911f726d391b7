"""Solo mining on a real node. Litecoin's regtest takes every second nonce, and is Bitcoin's in all else."""

import base64
import functools

import pytest
from conftest import free_port, need, rpc, wait_until

PASSWORD = "p@ss:%41/word"
OFFLINE = ["-regtest", "-vbparams=mweb:-2:0", "-dnsseed=0", "-discover=0", "-upnp=0", "-listenonion=0"]


class Node:
    def __init__(self, spawn, folder, login):
        need("litecoind")
        peers, port = free_port(), free_port()
        for name in ("node", "peer"):
            (folder / name).mkdir()
        self.url = f"solo+http://127.0.0.1:{port}"
        self.cookie = folder / "node" / "regtest" / ".cookie"
        flags = [f"-rpcuser={login[0]}", f"-rpcpassword={login[1]}"] if login else []
        spawn("litecoind", *OFFLINE, f"-datadir={folder}/node", "-listen=1", "-bind=127.0.0.1", f"-port={peers}",
              "-connect=0", f"-rpcport={port}", "-fallbackfee=0.001", "-keypool=10", *flags)  # fmt: skip
        secret = ":".join(login) if login else wait_until(self.cookie.read_text, "the cookie")
        headers = {"Authorization": "Basic " + base64.b64encode(secret.encode()).decode()}
        self.call = functools.partial(rpc, f"http://127.0.0.1:{port}", headers=headers)
        wait_until(lambda: self.call("createwallet", "w"), "the node")
        spawn("litecoind", *OFFLINE, f"-datadir={folder}/peer", "-listen=0", f"-connect=127.0.0.1:{peers}",
              "-server=0", "-disablewallet")  # fmt: skip
        wait_until(lambda: self.call("getconnectioncount"), "its peer")
        self.generate(1)

    def generate(self, count):
        return self.call("generatetoaddress", count, self.call("getnewaddress"))


@pytest.mark.parametrize(("kind", "transactions"), [("bech32", 6), ("legacy", 3), ("p2sh-segwit", 0)])
def test_node_takes_our_block_with_its_transactions(farm, spawn, tmp_path, kind, transactions):
    node = Node(spawn, tmp_path, login=None)
    node.generate(520 if kind == "bech32" else 110)  # it checks the height in the coinbase from 500 on
    sent = {node.call("sendtoaddress", node.call("getnewaddress"), 1) for _ in range(transactions)}
    height = node.call("getblockcount") + 1
    payout = node.call("getnewaddress", "", kind)
    miner = farm.mine("-a", "sha256d", "-o", node.url, "--rpc-cookie", node.cookie, "--payout", payout)
    wait_until(lambda: farm.status()["shares"]["accepted"] >= 3, "three blocks")
    miner.stop()

    block = node.call("getblock", node.call("getblockhash", height), 2)
    coinbase, *others = block["tx"]
    assert {each["txid"] for each in others} == sent
    assert all(each["hash"] != each["txid"] for each in others)  # they have witnesses
    assert coinbase["vout"][0]["scriptPubKey"]["addresses"] == [payout]
    stats = node.call("getblockstats", height)
    assert round(coinbase["vout"][0]["value"] * 1e8) == stats["subsidy"] + stats["totalfee"]
    assert "high-hash" in miner.output() or "did not take" not in miner.output()


def test_password_long_poll_and_what_the_node_refuses(farm, spawn, tmp_path):
    node = Node(spawn, tmp_path, login=("me@farm", PASSWORD))
    ours = ["-a", "sha256d", "-o", node.url, "-u", "me@farm", "--protocol-dump", "--pool-timeout", 1000]
    payout = node.call("getnewaddress")

    coordinator = farm.start("coordinator", *ours, "-p", "guess", "--payout", payout)
    farm.wait_for_problem("refuses the login")
    coordinator.stop()
    coordinator = farm.start("coordinator", *ours, "-p", PASSWORD, "--payout", "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa")
    farm.wait_for_problem("not an address of its chain")
    coordinator.stop()

    coordinator = farm.start("coordinator", *ours, "-p", PASSWORD, "--payout", payout)
    coordinator.wait_for('[{"longpollid"')
    coordinator.wait_for(node.generate(1)[0])  # no plain poll is due for 1,000 s
    assert PASSWORD not in coordinator.output()
