"""`http`, `ssl-expiry` and `probes` against servers of every age and make."""

import base64
import gzip
import json
import socket
import ssl
import subprocess
import threading

import pytest
from harness.certificates import LOOPBACK, Authority
from harness.commands import errors_of, report_of
from harness.servers import serving, silence
from harness.tools import find_tool


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path / "authority")


@pytest.fixture
def identity(tmp_path, authority):
    return authority.issue(tmp_path / "site", "/CN=site", 10, f"{LOOPBACK},DNS:shop.test,DNS:xn--bcher-kva.test")


@pytest.fixture
def etc(tmp_path, needs_root):
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/hosts").write_text(
        "127.0.0.1 shop.test shop.test. xn--bcher-kva.test\n127.0.0.2 twice.test\n127.0.0.3 twice.test\n"
    )
    (tmp_path / "etc/resolv.conf").write_text("nameserver 127.0.0.9\n")
    return tmp_path / "etc"


def welcome(exchange):
    exchange.answer(200, b"Welcome")


def verdicts(url, text="Welcome", **variables):
    """The errors of `http` and of `probes`, which must agree on whether there are any."""
    probes = json.dumps({"targets": [{"name": "site", "url": url, "expect": {"contains": text}}]})
    both = (
        errors_of("http", CHECK_URL=url, TARGET_STRING=text, **variables),
        errors_of("probes", PROBES=probes, **variables),
    )
    assert bool(both[0]) == bool(both[1]), both
    return both[0]


def expiry(port, host="localhost", days=1, **variables):
    return errors_of("ssl-expiry", DOMAIN_NAME=host, PORT=port, DAYS=days, **variables)


PACKED = gzip.compress(b"Welcome", mtime=0)


@pytest.mark.parametrize(
    "answer, words",
    [
        (b"HTTP/1.0 200 OK\r\n\r\nWelcome", ""),
        (b"HTTP/1.1 200 OK\nContent-Length: 7\n\nWelcome", ""),
        (b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\nWelcome", ""),
        (b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%b" % (len(PACKED), PACKED), ""),
        (b"HTTP/1.1 200\r\nTransfer-Encoding: chunked\r\n\r\n3;a=b\r\nWel\r\n4\r\ncome\r\n0\r\nTrailer: x\r\n\r\n", ""),
        (b"HTTP/1.1 200 OK\r\nContent-Encoding: UTF-8\r\nContent-Length: 7\r\n\r\nWelcome", ""),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 70\r\n\r\nWelcome", "closed inside the body"),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n7\r\nWelcome\r\n", "closed inside the body"),
        (b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 500 No\r\nContent-Length: 7\r\n\r\nWelcome", "status is 500"),
        (b"Welcome\r\n", "not valid HTTP"),
        (b"", "closed with no answer"),
        (b"HTTP/1.1 200 OK\r\n", "closed inside the headers"),
        (b"HTTP/1.1 200 OK\r\nServer: x\r\nContent-Le", "closed inside the headers"),
        (b"HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\nServer: x\r\n", "closed inside the headers"),
    ],
)
def test_answers_are_read_as_curl_reads_them_and_with_no_close_notify(authority, identity, answer, words):
    with serving(lambda exchange: exchange.wfile.write(answer), identity) as port:
        errors = verdicts(f"https://localhost:{port}", SSL_CERT_FILE=authority.certificate)

    assert [words in error for error in errors] == ([True] if words else []), errors


def test_a_password_follows_a_redirect_to_its_own_origin_only():
    seen = []

    def site(exchange):
        seen.append((exchange.path, exchange.headers["Authorization"], exchange.command))
        onward = {"/a": f"http://127.0.0.1:{port}/b", "/b": "/c", "/c": f"http://localhost:{port}/d"}
        exchange.answer(303, Location=onward[exchange.path]) if exchange.path in onward else welcome(exchange)

    with serving(site) as port:
        assert errors_of("http", CHECK_URL=f"http://me:p%40s@s@127.0.0.1:{port}/a", REQUEST_TYPE="PUT") == []

    basic = "Basic " + base64.b64encode(b"me:p@s@s").decode()
    assert seen == [("/a", basic, "PUT"), ("/b", basic, "GET"), ("/c", basic, "GET"), ("/d", None, "GET")]


@pytest.mark.parametrize("status", [307, 308])
def test_a_body_follows_a_redirect_to_its_own_origin_only(status):
    seen = []

    def site(exchange):
        seen.append((exchange.path, exchange.body))
        exchange.answer(status, Location="/b" if exchange.path == "/a" else f"http://localhost:{port}/c")

    with serving(site) as port:
        [error] = errors_of("http", CHECK_URL=f"http://127.0.0.1:{port}/a", REQUEST_TYPE="POST", REQUEST_BODY="key")

    assert seen == [("/a", b"key"), ("/b", b"key")]
    assert f"redirects with {status} to another origin" in error


def test_a_path_and_a_query_are_sent_as_they_were_written():
    seen = []
    with serving(lambda exchange: (seen.append(exchange.path), welcome(exchange))) as port:
        assert verdicts(f'http://127.0.0.1:{port}/a/../%2F%2fé?b=%3D+"c d"#e') == []

    assert seen == ["/a/../%2F%2f%C3%A9?b=%3D+%22c%20d%22"] * 2


@pytest.mark.parametrize(
    "password, scheme, words",
    [
        ("open@sesame", "http", ""),
        ("open%40sesame", "http", ""),
        ("open@sesame", "https", "the proxy refused the tunnel with status 403"),
        ("1/sesame", "http", "in its password percent-encoded"),
        ("open#sesame", "http", "in its password percent-encoded"),
    ],
)
def test_a_proxys_password_is_used_and_never_shown(password, scheme, words):
    accounts = set()

    def proxy(exchange):
        accounts.add(base64.b64decode(exchange.headers["Proxy-Authorization"].split()[1]))
        exchange.answer(403) if exchange.command == "CONNECT" else welcome(exchange)

    with serving(proxy) as port:
        variable = {f"{scheme.upper()}_PROXY": f"localhost:{password}@127.0.0.1:{port}"}
        errors = verdicts(f"{scheme}://shop.test/sesame", **variable)

    assert [words in error and "sesame" not in error for error in errors] == ([True] if words else []), errors
    assert accounts == (set() if "percent" in words else {b"localhost:open@sesame"})


@pytest.mark.parametrize(
    "charset, word", [("iso-8859-1", "Grüße"), ("gbk", "欢迎"), ("iso-2022-jp", "ようこそ"), ("utf-16", "Grüße")]
)
def test_text_is_found_in_the_character_set_that_a_page_declares(charset, word):
    # Long enough to come in several pieces, which end inside characters.
    text = f"a{word[0] * 40_000} {word}"
    declared = f'text/html; Charset="{charset}"'
    pages = {"/header": (declared, text.encode(charset)), "/untrue": (declared, text.encode())}
    if charset != "utf-16":
        pages["/meta"] = ("text/html", f"<meta charset={charset}>{word}".encode(charset))
        pages["/xml"] = ("text/xml", f"<?xml version='1.0' encoding='{charset}'?>{text}".encode(charset))

    def site(exchange):
        kind, body = pages[exchange.path]
        exchange.answer(200, body, **{"Content-Type": kind})

    with serving(site) as port:
        assert [error for path in pages for error in verdicts(f"http://127.0.0.1:{port}{path}", word)] == []
        assert verdicts(f"http://127.0.0.1:{port}/header", word + "!")


@pytest.mark.parametrize(
    "label, charset, word",
    [
        *((label, "cp1252", "“5 €”") for label in ("ISO-8859-1", "latin1", "us-ascii")),
        ("gb2312", "gbk", "朱镕基"),
        *((label, "cp949", "똠방각하") for label in ("euc-kr", "ks_c_5601-1987")),
        ("Shift_JIS", "cp932", "①番"),
    ],
)
def test_a_label_is_read_as_browsers_read_it(label, charset, word):
    kind = {"Content-Type": f"text/html; charset={label}"}
    with serving(lambda exchange: exchange.answer(200, word.encode(charset), **kind)) as port:
        assert verdicts(f"http://127.0.0.1:{port}", word) == []


def test_an_unknown_character_set_is_named_if_the_text_is_not_found():
    kind = {"Content-Type": "text/html; charset=klingon"}
    with serving(lambda exchange: exchange.answer(200, b"Welcome", **kind)) as port:
        url = f"http://127.0.0.1:{port}"
        assert verdicts(url) == []
        probes = json.dumps({"targets": [{"name": "site", "url": url, "expect": {"contains": "é"}}]})
        errors = verdicts(url, "é") + errors_of("probes", PROBES=probes)

    assert [error.endswith('the unknown character set "klingon"') for error in errors] == [True, True]


def test_the_certificate_is_that_of_the_site_that_the_host_header_names(tmp_path, authority, identity):
    shop = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    own = authority.issue(tmp_path / "shop", "/CN=shop", 5, "DNS:shop.test")
    shop.load_cert_chain(own.certificate, own.key)

    def choose_by_name(context):
        context.sni_callback = lambda peer, name, _: setattr(peer, "context", shop if name == "shop.test" else context)

    with serving(welcome, identity, choose_by_name) as port:
        targets = [
            {"name": host, "url": f"https://127.0.0.1:{port}", "headers": {"Host": host}}
            for host in ("shop.test:8443", "other.test")
        ]
        report = report_of("probes", PROBES=json.dumps({"targets": targets}), SSL_CERT_FILE=authority.certificate)

    [error] = report["Errors"]
    assert error.startswith("other.test: ") and error.endswith("hostname mismatch")
    assert report["Targets"]["shop.test:8443"]["Metrics"]["certificate_days"] == 4


@pytest.mark.parametrize("location, words", [("/again", "more than 10 times"), ("file:///etc/passwd", "unusable URL")])
def test_redirects_end(location, words):
    with serving(lambda exchange: exchange.answer(302, Location=location)) as port:
        assert words in verdicts(f"http://127.0.0.1:{port}")[0]


def test_the_proxy_is_chosen_for_each_hop():
    asked = []

    def proxy(exchange):
        asked.append(exchange.path)
        welcome(exchange)

    with serving(proxy) as via, serving(lambda exchange: exchange.answer(302, Location="http://far.test/")) as port:
        assert errors_of("http", CHECK_URL=f"http://127.0.0.1:{port}", HTTP_PROXY=f"127.0.0.1:{via}") == []

    assert asked == ["http://far.test/"]


@pytest.mark.parametrize("host", ["shop.test.", "bücher.test", "SHOP.test"])
def test_names_are_spelt_in_many_ways(authority, identity, etc, host):
    with serving(welcome, identity) as port:
        assert verdicts(f"https://{host}:{port}/", etc=etc, SSL_CERT_FILE=authority.certificate) == []
        assert expiry(port, host, etc=etc, SSL_CERT_FILE=authority.certificate) == []


@pytest.mark.parametrize("silent, answering", [("127.0.0.2", "127.0.0.3"), ("127.0.0.3", "127.0.0.2")])
def test_a_silent_address_gives_way_to_the_next(etc, silent, answering):
    (etc / "host.conf").write_text("multi on\n")
    with silence(silent) as port, socket.create_server((answering, port)):
        probes = f"targets: [{{name: db, url: 'tcp://twice.test:{port}', timeout: 4s}}]"
        assert errors_of("probes", etc, PROBES=probes) == []


def openssl(*args):
    return subprocess.run([find_tool("openssl"), *map(str, args)], check=True, capture_output=True, text=True).stdout


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion.TLSv1")
@pytest.mark.parametrize("exchange, version", [("ECDHE", "TLSv1"), ("DHE", "TLSv1"), ("DHE", "TLSv1_2")])
def test_weak_servers_are_reached(tmp_path, authority, identity, exchange, version):
    if f"{exchange}-RSA-AES128-SHA" not in openssl("ciphers", "ALL:@SECLEVEL=0").strip().split(":"):
        pytest.skip(f"this system's OpenSSL has no {exchange} ciphers, for a server or for the checks")
    rsa = type(identity)(tmp_path / "rsa.crt", tmp_path / "rsa.key")
    subject = ("-subj", "/CN=site", "-addext", f"subjectAltName={LOOPBACK}", *authority.signer())
    openssl("req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, "-keyout", rsa.key, "-out", rsa.certificate)

    def weaken(context):
        context.set_ciphers(f"{exchange}:@SECLEVEL=0")
        context.minimum_version = context.maximum_version = ssl.TLSVersion[version]
        if exchange == "DHE":
            openssl("dhparam", "-out", tmp_path / "dh", 1024)
            context.load_dh_params(tmp_path / "dh")

    with serving(welcome, rsa, weaken) as port:
        assert verdicts(f"https://localhost:{port}", SSL_CERT_FILE=authority.certificate) == []
        assert expiry(port, SSL_CERT_FILE=authority.certificate) == []


def test_a_handshake_goes_on_with_a_server_that_lacks_rfc_5746(identity):
    """No library here can play one, so this is its first two messages. OpenSSL's default stops at the first."""

    def sized(data, width=3):
        return len(data).to_bytes(width, "big") + data

    hello = b"\2" + sized(b"\3\3" + bytes(32) + b"\0\xc0\x2b\0")
    chain = b"\x0b" + sized(sized(sized(ssl.PEM_cert_to_DER_cert(identity.certificate.read_text()))))

    def begin_handshake():
        with listener.accept()[0] as client:
            client.recv(65536)
            client.sendall(b"\x16\3\3" + sized(hello + chain, 2))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=begin_handshake, daemon=True).start()
        report = report_of("ssl-expiry", DOMAIN_NAME="127.0.0.1", PORT=listener.getsockname()[1], DAYS=1)

    assert report["Metrics"]["certificate_days"] == 9


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_the_date_is_read_from_a_server_that_wants_a_client_certificate(authority, identity, version):
    def insist(context):
        context.maximum_version = version
        context.load_verify_locations(authority.certificate)
        context.verify_mode = ssl.CERT_REQUIRED

    with serving(welcome, identity, insist) as port:
        assert expiry(port, SSL_CERT_FILE=authority.certificate) == []
        assert "in less than 30 days" in expiry(port, days=30, SSL_CERT_FILE=authority.certificate)[0]
        assert "does not verify" in expiry(port)[0]
        assert verdicts(f"https://localhost:{port}", SSL_CERT_FILE=authority.certificate)


def test_any_link_of_a_chain_can_be_trusted_and_the_first_to_expire_counts(tmp_path, authority):
    intermediate = Authority(tmp_path / "intermediate", authority, days=5)
    site = intermediate.issue(tmp_path / "site", "/CN=site", days=90)
    (tmp_path / "leaf.crt").write_text(
        "\ufeff" + site.certificate.read_text().split("\n-----BEGIN")[0].replace("\n", "\r\n")
    )
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/ca.crt").symlink_to(authority.certificate)
    trusts = [
        {"SSL_CERT_FILE": each} for each in (authority.certificate, intermediate.certificate, tmp_path / "leaf.crt")
    ]
    with serving(welcome, site) as port:
        for trust in [*trusts, {"SSL_CERT_DIR": f"/absent:{tmp_path}/folder"}]:
            assert verdicts(f"https://localhost:{port}", **trust) == expiry(port, **trust) == []
        assert "does not verify" in verdicts(f"https://localhost:{port}")[0]
        # It was made a moment ago for five days, so four whole ones are left.
        assert expiry(port, days=4, **trusts[0]) == []
        [error] = expiry(port, days=5, **trusts[0])

    assert 'depends on "/CN=test-authority-' in error and error.endswith("in less than 5 days")


def test_a_certificate_must_be_for_the_name(tmp_path, authority):
    with serving(welcome, authority.issue(tmp_path / "other", "/CN=other", names="DNS:other.test")) as port:
        assert "hostname mismatch" in verdicts(f"https://localhost:{port}", SSL_CERT_FILE=authority.certificate)[0]
        assert "IP address mismatch" in expiry(port, "127.0.0.1", SSL_CERT_FILE=authority.certificate)[0]


@pytest.mark.parametrize("host", ["::1", "[::1]"])
def test_an_ipv6_address_may_have_brackets(authority, identity, host):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6")
    with serving(welcome, identity, address="::1") as port:
        assert expiry(port, host, SSL_CERT_FILE=authority.certificate) == []
