"""Input past each limit, with a gigabyte of memory and half a minute."""

import json
import resource
import zipfile
from collections.abc import Iterator
from pathlib import Path

from stress.ground import Ground, Tally, command, crash_in

MEBIBYTE = 1024 * 1024
_LAUGHS = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60)
)
_NODE = "nodes/big.md"


def _node(frontmatter: str, body: str = "") -> dict[str, str]:
    return {_NODE: f"---\ntype: gate\nstatus: active\n{frontmatter}\n---\n{body}"}


CASES: dict[str, tuple[dict[str, str], list[str]]] = {
    "a node of 5 MiB": (_node("", "word " * MEBIBYTE), ["validate"]),
    "aliases that double 60 times": (_node(_LAUGHS), ["validate"]),
    "YAML nested 100,000 deep": (_node("x: " + "[" * 100_000), ["validate"]),
    "a check nested 5,000 deep": (_node(f"check: {'(' * 5000}a{')' * 5000} > 1"), ["validate"]),
    "a check with a tower of powers": (_node("check: 9 ** 9 ** 9 ** 9 > a"), ["validate"]),
    "the same aliases in graph.yaml": ({"graph.yaml": _LAUGHS}, ["index"]),
    "a log of 65 MiB": ({"log.tsv": "a\tb\n" * (17 * MEBIBYTE)}, ["import", "log.tsv"]),
    "a log line nested deep": ({"log.jsonl": '{"a":' * 100_000}, ["import", "log.jsonl"]),
    "a request nested deep": ({}, ["request", "get(id=" + "[" * 50_000]),
    "a request of 5,000 calls": ({}, ["request", f"[{','.join(['stats()'] * 5000)}]"]),
    "a long pattern": ({}, ["match", "MATCH (a)" + "-->()" * 10_000 + " RETURN a"]),
    "a pattern nested deep": ({}, ["match", "MATCH (a) WHERE " + "(" * 5000]),
    "a cross join": ({}, ["match", "--timeout=2", f"MATCH {'(),' * 20}(a) RETURN count(*)"]),
    "a cross join in SPARQL": (
        {},
        ["sparql", "--timeout=2", f"SELECT (COUNT(*) AS ?n) {{ {'[] ?p [] . [] ?q [] .' * 6} }}"],
    ),
    "SPARQL nested deep": ({}, ["sparql", "ASK " + "{" * 50_000]),
    "a bundle that unpacks to 2 GiB": ({}, ["import", "../bomb.knoten"]),
    "a verdict nested deep": (
        {f"verdicts/0000/000000-{'0' * 64}.json": "[" * 100_000},
        ["govern", "status"],
    ),
}


def run(ground: Ground) -> Iterator[Tally]:
    tally = Tally("input past a limit, in 1 GiB and 30 s")
    for name, (files, words) in CASES.items():
        root = ground.fresh() / "plain"
        for path, text in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)
        if "../bomb.knoten" in words:
            _bomb(root.parent / "bomb.knoten")
        done = command(root, *words, before=_capped)
        tally.count("refused", crash_in(done) or (None if done.returncode else f"{name} passed"))
    yield tally


def _capped() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (1024 * MEBIBYTE,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def _bomb(path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("manifest.json", json.dumps({"format": 1, "files": {}}))
        with archive.open("nodes/a.md", "w", force_zip64=True) as file:
            for _ in range(128):
                file.write(bytes(16 * MEBIBYTE))
