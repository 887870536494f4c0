"""A real server, on a port of this machine that it chose itself."""

import contextlib
import http.client
import json
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode, urlsplit
from urllib.request import ProxyHandler, build_opener

import anyio
import pytest
from mcp import Client

from knoten.serve.access import Access, Denied
from knoten.serve.openapi import ROUTES
from tests.lab import files, serving

TOKEN = {"Authorization": "Bearer secret"}


def ask(url, path, body=None, **headers):
    with contextlib.closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
        data = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, data, headers)
        response = connection.getresponse()
        text = response.read().decode()
    return response.status, json.loads(text) if "json" in response.getheader(
        "content-type", ""
    ) else text


def test_every_route_answers_and_none_writes_or_reads_outside(example):
    example.write("../secret.txt", "hunter2")
    before = files(example.root)
    with serving(example) as url:
        assert ask(url, "/api/show", {"node": "hyp-restarts"}) == (
            200,
            example.graph.show("hyp-restarts").to_json(),
        )
        assert (
            ask(url, "/request", "knoten.gates()")[1]
            == ask(url, "/request", {"ops": "knoten.gates()"})[1]
            == example.graph.request("knoten.gates()")
        )
        assert (
            set(ask(url, "/openapi.json")[1]["paths"])
            == {*ROUTES, "/request"}
            >= {"/api/kg/query", "/api/match"}
        )
        query = "SELECT ?n { ?n :cause 'no_signal' }"
        assert (
            ask(url, f"/sparql?{urlencode({'query': query})}")[1]
            == example.graph.sparql(query).to_json()
        )
        assert ask(url, "/sparql", query, Accept="text/html, text/csv;q=0.5")[1].split() == [
            "n",
            "urn:knoten:graph:tours/hyp-centre-start",
        ]
        answers = [
            ask(url, "/api/idea", {"text": "x"}, **TOKEN),
            ask(url, "/api/show", {"node": "../../secret.txt"}),
            ask(url, "/api/show", '{"node": NaN}'),
            ask(url, "/api/attach", {"node": "hyp-restarts", "files": "../secret.txt"}, **TOKEN),
            ask(url, "/api/status", {"refresh": True}),
            ask(
                url,
                "/sparql",
                "update=CLEAR+ALL",
                **{"Content-Type": "application/x-www-form-urlencoded"},
            ),
            *(
                ask(url, path)
                for path in (
                    "/../secret.txt",
                    "/graph.yaml",
                    "/attachments/%2e%2e/%2e%2e/secret.txt",
                )
            ),
            ask(url, "/", Host="elsewhere.example"),
            ask(url, "/api/gates", {}, Origin="http://elsewhere.example"),
            ask(url, "/request", " " * (2**20 + 1)),
        ]
        assert [status for status, _ in answers] == [
            403,
            404,
            400,
            404,
            400,
            400,
            404,
            404,
            404,
            403,
            403,
            413,
        ]
        assert ask(url, "/request", 'knoten.idea(text="x")', **TOKEN)[1]["status"] == "partial"

        async def over_mcp():
            async with Client(f"{url}mcp") as client:
                return [
                    (await client.call_tool(*call)).is_error
                    for call in [("knoten_gates", {}), ("knoten_commit", {"node": "a"})]
                ]

        assert anyio.run(over_mcp) == [False, True]
    assert ("hunter2" in str(answers), files(example.root)) == (False, before)


def test_beyond_loopback_reading_needs_the_token_and_a_browser_s_never_writes():
    access = Access("0.0.0.0", "secret", True)
    host = {"host": "192.0.2.1:80"}
    for headers, status in [
        (host, 401),
        (host | {"authorization": "Bearer é"}, 401),
        ({"host": "elsewhere.example"}, 403),
    ]:
        with pytest.raises(Denied) as caught:
            access.admit(headers, None)
        assert caught.value.status == status
    assert (
        access.admit(host, "secret"),
        access.admit(host | {"authorization": "bearer secret"}, None),
    ) == (False, True)


def test_a_cross_join_ends_at_the_server_s_limit_while_it_goes_on_answering(example):
    joins = {
        "/api/match": "MATCH (a), (b), (c), (d), (e), (f), (g) RETURN count(*)",
        "/api/sparql": "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }",
    }
    with serving(example, "--timeout", "1") as url, ThreadPoolExecutor() as pool:
        slow = [
            pool.submit(ask, url, path, {"query": query, "timeout": 9999})
            for path, query in joins.items()
        ]
        assert ask(url, "/api/gates", {})[0] == 200
        assert [each.result()[0] for each in slow] == [408, 408]
        assert ask(url, "/api/gates", {})[0] == 200


def test_a_client_that_stalls_cannot_keep_the_server_from_stopping(lab):
    with socket.socket() as client:
        with serving(lab) as url:
            client.connect(("127.0.0.1", urlsplit(url).port))
            client.sendall(
                b"POST /api/gates HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"
            )
            assert ask(url, "/api/gates", {})[0] == 200
        with pytest.raises(ConnectionRefusedError):
            ask(url, "/api/gates", {})


def test_sixteen_clients_lose_nothing(lab):
    lab.node("shared")
    with serving(lab, "--write") as url:
        assert ask(url, "/api/commit", {"id": "a", "type": "idea"})[0] == 401
        assert ask(url, "/api/commit", {"id": "a"}, **TOKEN)[0] == 422
        end = time.monotonic() + float(os.environ.get("CLIENT_SECONDS", "1"))

        def client(name):
            keys = []
            while not keys or time.monotonic() < end:
                keys.append(key := f"c{name}-{len(keys)}")
                assert ask(url, "/api/commit", {"id": key, "type": "idea"}, **TOKEN)[0] == 200
                assert (
                    ask(url, "/api/update", {"nodes": "shared", "results": {key: 1}}, **TOKEN)[0]
                    == 200
                )
                assert key in ask(url, "/api/show", {"node": "shared"})[1]["results"]
            return keys

        with ThreadPoolExecutor(16) as pool:
            written = {key for keys in pool.map(client, range(16)) for key in keys}
    assert (
        set(lab.graph.show("shared").results)
        == {row.id for row in lab.graph.index(types="idea", limit=None).nodes}
        == written
    )


def test_a_header_counts_the_matches_past_the_limit(lab):
    lab.config("packs: [kg]")
    for name in ("Dense layers", "Sparse layers", "Tied layers"):
        lab.graph.kg.create(kind="concept", name=name)
    with serving(lab) as url:
        for verb, arguments in {"list": {}, "search": {"query": "layers"}}.items():
            body = json.dumps({"kind": "concept", "limit": 1, **arguments}).encode()
            with build_opener(ProxyHandler({})).open(f"{url}api/kg/{verb}", body) as response:
                assert response.headers["X-Total-Count"] == "3"
