"""Pages are compressed for the readers that ask."""

import gzip
import json
import random

import pytest
from harness import web

# It takes the compressor several buffers.
METADATA = {"noise": random.Random(1).randbytes(50_000).hex()}


@pytest.fixture(scope="module")
def read(shared_lab):
    replica = shared_lab.start(settings={"stateMetadata": METADATA})
    shared_lab.await_caches()

    def get(path, accepted):
        reply = web.request(replica.port, "GET", path, headers={"Accept-Encoding": accepted})
        assert reply.status == 200 and reply.headers["Vary"].lower() == "accept-encoding"
        return reply

    return get


@pytest.mark.parametrize("accepted", ["gzip", "GZIP", "br, gzip;q=0.5", "deflate , gzip ; q=1.0"])
def test_the_status_page_survives_compression(read, accepted):
    reply = read("/", accepted)
    assert reply.headers["Content-Encoding"] == "gzip" and reply.headers["Content-Type"] == "application/json"
    page = gzip.decompress(reply.body)
    assert len(reply.body) < len(page) and json.loads(page)["Metadata"] == METADATA


@pytest.mark.parametrize("accepted", ["", "identity", "br", "gzip;q=0", "br;q=1, gzip; q=0.000"])
def test_a_reader_that_does_not_take_gzip_gets_plain_text(read, accepted):
    reply = read("/", accepted)
    assert "Content-Encoding" not in reply.headers and reply.json()["Metadata"] == METADATA


@pytest.mark.parametrize("path, text", [("/", b'"CheckDetails"'), ("/metrics", b"kuberhealthy_running{")])
def test_plain_and_compressed_pages_are_kept_apart(read, path, text):
    for _ in range(3):
        assert text in gzip.decompress(read(path, "gzip").body)
        assert text in read(path, "identity").body
