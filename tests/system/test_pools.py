"""What only real sockets show: packets, TLS, proxies, names and the clock."""

import contextlib
import hashlib
import http.server
import json
import re
import socket
import socketserver
import ssl
import subprocess
import threading

import pytest
from conftest import WALLET, free_port, need, vectors, wait_for_port, wait_until

JOB = vectors("sha256d")["stratum"][1]["notify"]
PREFIX = "00c0ffee"
DIFFICULTY = 2**-14


def sha256d(data):
    return hashlib.sha256(hashlib.sha256(data).digest()).digest()


def is_good(extranonce, time, nonce):
    _, previous, head, tail, branch, version, bits, _, _ = JOB
    root = sha256d(bytes.fromhex(head + PREFIX + extranonce + tail))
    for neighbour in branch:
        root = sha256d(root + bytes.fromhex(neighbour))

    def words(text):
        return b"".join(bytes.fromhex(word)[::-1] for word in re.findall(".{8}", text))

    header = words(version + previous) + root + words(time + bits + nonce)
    return int.from_bytes(sha256d(header), "little") <= (0xFFFF << 208) / DIFFICULTY


class Stratum(socketserver.ThreadingTCPServer):
    """Checks shares with Python's own SHA-256. It sends in pieces of seven bytes, and several lines together."""

    daemon_threads = True

    def __init__(self, host="127.0.0.1", tls=None, greeting=b""):
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, 0), None)
        self.port, self.tls, self.greeting = self.server_address[1], tls, greeting
        self.logins = []
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def finish_request(self, client, _):
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with contextlib.suppress(OSError):
            client = self.tls.wrap_socket(client, server_side=True) if self.tls else client
            client.sendall(self.greeting)
            for line in client.makefile(encoding="utf-8"):
                text = "".join(json.dumps(message) + "\r\n" for message in self.answer(**json.loads(line))).encode()
                for start in range(0, len(text), 7):
                    client.sendall(text[start : start + 7])

    def answer(self, id, method, params, **_):
        if method == "mining.subscribe":
            yield {"id": id, "result": [["mining.notify", "1"], PREFIX, 4], "error": None}
        if method == "mining.authorize":
            self.logins.append(params)
            yield {"method": "mining.set_difficulty", "params": [DIFFICULTY]}
            yield {"method": "mining.notify", "params": JOB}
            yield {"id": id, "result": True}
        if method == "mining.submit":
            yield {"id": id, "result": is_good(*params[2:])}


@pytest.fixture
def stratum():
    with contextlib.ExitStack() as stack:

        def start(**options):
            server = stack.enter_context(Stratum(**options))
            stack.callback(server.shutdown)
            return server

        yield start


@pytest.fixture
def tls(tmp_path):
    """A self-signed certificate for "localhost"."""
    need("openssl")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -days 2"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    context.file, context.names = certificate, []
    context.sni_callback = lambda _socket, name, _context: context.names.append(name)
    context.fingerprint = hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate.read_text())).hexdigest()
    return context


def mine(farm, url, *arguments, env=None):
    return farm.mine("-a", "sha256d", "-o", url, "-u", "me", *arguments, env=env)


def test_lines_in_pieces_and_a_login_as_typed_with_the_password_kept_out_of_the_dump(farm, stratum):
    pool = stratum()
    user, password = "a.b@c/d:e%41 ü", 'p@ss:%41/"word'
    miner = mine(farm, f"localhost:{pool.port}", "-u", user, "-p", password, "-w", "hall", "--protocol-dump")
    farm.wait_for_shares(20)
    farm.assert_no_bad_shares()
    assert pool.logins == [[user + ".hall", password]]
    assert "mining.submit" in miner.output()
    assert "p@ss" not in miner.output()


def test_each_fallback_has_its_own_login_or_the_one_before(farm, stratum):
    pool = stratum()
    dead = [f"127.0.0.1:{free_port()}" for _ in range(2)]
    farm.mine("-a", "sha256d", "-u", "first", "-p", "one", "-o", dead[0], "-o", dead[1], "-u", "second",
              "-o", f"127.0.0.1:{pool.port}", "-p", "three")  # fmt: skip
    farm.wait_for_shares(1)
    assert pool.logins == [["second", "three"]]


@pytest.mark.parametrize(("host", "name"), [("::1", "[::1]"), ("::1", "localhost"), ("127.0.0.1", "localhost")])
def test_ipv6_literal_and_either_address_of_a_name(farm, stratum, host, name):
    try:
        pool = stratum(host=host)
    except OSError:
        pytest.skip("this host has no IPv6")
    miner = mine(farm, f"stratum+tcp://{name}:{pool.port}")
    farm.wait_for_shares(1)
    assert "has failed" not in miner.output()


def test_endless_line_drops_the_link(farm, stratum):
    mine(farm, f"127.0.0.1:{stratum(greeting=b'[' + b'1,' * 4_000_000).port}")
    farm.wait_for_problem("a line of over 262144 bytes")


@pytest.mark.parametrize(
    ("algorithm", "url", "remedy"),
    [
        ("sha256d", "stratum+ssl://127.0.0.1:{}", "check that the port in -o is one for TLS"),
        ("erc918", "http://127.0.0.1:{}", "it does not speak HTTP: check the scheme"),
    ],
)
def test_pool_of_another_kind_is_named_with_the_remedy(farm, stratum, algorithm, url, remedy):
    farm.mine("-a", algorithm, "-o", url.format(stratum(greeting=b'{"id":null}\n').port), "-u", WALLET)
    farm.wait_for_problem(remedy)


def test_block_of_over_eight_megabytes_arrives_whole(farm):
    transaction = "ab" * 4_100_000
    template = {"version": 2, "previousblockhash": "00" * 32, "coinbasevalue": 50, "curtime": 7, "height": 100,
                "target": "000001" + "ff" * 29, "bits": "1e01ffff",  # an easier one floods the miner with blocks
                "transactions": [{"txid": "11" * 32, "data": transaction}]}  # fmt: skip
    blocks = []

    class Node(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            blocks.extend(call["params"] if call["method"] == "submitblock" else [])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(
                json.dumps({"result": template if call["method"] == "getblocktemplate" else None}).encode()
            )

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Node) as node:
        threading.Thread(target=node.serve_forever, args=[0.05], daemon=True).start()
        url = f"solo+http://127.0.0.1:{node.server_port}"
        farm.mine("-a", "sha256d", "-o", url, "--payout", "1BitcoinEaterAddressDontSendf59kuE")
        assert wait_until(lambda: blocks, "a block")[0].endswith(transaction)
        node.shutdown()


def test_self_signed_pool_is_refused_until_its_fingerprint_is_pasted(farm, stratum, tls):
    pool = stratum(tls=tls)
    url = f"stratum+ssl://localhost:{pool.port}"
    miner = mine(farm, url)
    flag = farm.wait_for_problem("is not trusted").split()[-2:]
    assert flag == ["--tls-fingerprint", tls.fingerprint]
    miner.stop()
    miner = mine(farm, url, "--tls-fingerprint", "00" * 32, "--tls-ca", tls.file)
    farm.wait_for_problem("not the pinned one")
    miner.stop()
    assert pool.logins == []
    mine(farm, f"stratum+tls://127.0.0.1:{pool.port}", *flag)
    farm.wait_for_shares()


def test_trusted_certificate_must_name_the_pool(farm, stratum, tls):
    port = stratum(tls=tls).port
    mine(farm, f"stratum+ssl://127.0.0.1:{port}", "-o", f"stratum+ssl://localhost:{port}", "--tls-ca", tls.file)
    farm.wait_for_shares()
    farm.wait_for_problem("is not trusted")
    assert "localhost" in tls.names


@pytest.mark.parametrize("algorithm", ["sha256d", "erc918"])
@pytest.mark.parametrize("kind", ["http", "socks5"])
def test_mines_through_a_proxy_and_never_around_it(farm, spawn, practice_pool, tmp_path, kind, algorithm):
    need("tinyproxy", "microsocks")
    port = free_port()
    config = tmp_path / "tinyproxy.conf"
    config.write_text(f"Port {port}\nListen 127.0.0.1\nBasicAuth me secret\n")
    socks = ["microsocks", "-i", "127.0.0.1", "-p", port, "-u", "me", "-P", "secret"]
    pool = practice_pool(algorithm)
    proxy = f"{kind}://me:secret@127.0.0.1:{port}"
    farm.mine("-a", algorithm, "-o", pool.address, "-u", WALLET, "--proxy", proxy, "--pool-retry", 0.5,
              env={"no_proxy": "*"})  # fmt: skip
    farm.wait_for_problem("the proxy cannot be reached")
    spawn(*(["tinyproxy", "-d", "-c", config] if kind == "http" else socks))
    wait_for_port(port)
    farm.wait_for_shares()


def test_farm_moves_to_the_backup_and_back(farm, practice_pool):
    main, backup = practice_pool("gostd"), practice_pool("gostd")
    farm.mine("-a", "gostd", "-o", main.address, "-u", WALLET, "-o", backup.address, "--pool-retry", 0.5)

    def mines_on(pool):
        wait_until(lambda: farm.status()["upstreams"][pool]["state"] == "mining", f"pool {pool}")
        farm.wait_for_shares()

    mines_on(0)
    main.kill()
    mines_on(1)
    practice_pool("gostd", port=main.port)
    mines_on(0)
    farm.assert_no_bad_shares()


def test_step_of_the_wall_clock_moves_no_rate_and_no_timeout(farm, stratum, wall_clock):
    pool = stratum()
    wall_clock.set_ahead(days=1000)
    miner = mine(farm, f"127.0.0.1:{pool.port}", "--name", "rig", "--verbose", env=wall_clock.env)
    for days in (1000, 2000, 0):
        wall_clock.set_ahead(days)
        hashing = wait_until(lambda: farm.device("rig").get("seconds", {}).get("hashing"), "hashing")
        wait_until(lambda goal=hashing + 2: farm.device("rig")["seconds"]["hashing"] > goal, "two seconds")
        farm.wait_for_shares()
        device = farm.device("rig")
        assert 0.1 < device["hashes_per_second"] * device["seconds"]["hashing"] / device["hashes"] < 10
    assert len(set(re.findall(r"^\d{4}", miner.output(), re.MULTILINE))) == 3  # the log saw each step
    assert farm.status()["uptime_seconds"] < 1000
    assert farm.status()["shares"]["unknown"] == 0
    assert len(pool.logins) == 1
