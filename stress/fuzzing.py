"""Mutated input for each parser of ours. Any answer or any KnotenError will do."""

import json
import random
import re
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

from knoten import Graph, KnotenError
from stress.ground import LOG, Ground, Tally

TRIES = 1000
_BITS = [
    *"[]{}()<>:,'\"`|*&!#-.$?\\\n\t\r\0 0",
    "null",
    "true",
    "1e999",
    "-1",
    ".nan",
    "[]",
    "{}",
    "''",
    "é",
    "\ufeff",
    "\U0001f600",
    "---",
    "9" * 30,
]

NODE = """---
type: hypothesis
status: dead
tags: [a]
kill_if: gain < 0.1 and abs(n) > 3
valid_from: 2026-01-01
links: [{rel: "prov:wasDerivedFrom", to: n0, weight: 1}]
results: {gain: 0.5, n: 30}
repro: {cmd: "true"}
knoten: {aliases: [old], despite: {n1: {reason: r}}, amended: [{date: d}]}
attachments: [x]
---
# Title
## Why it died
Text [n1](n1.md)
"""
CONFIG = """format: 1
node_types: {idea: x, gate: y}
metrics: {gain: {goal: max, tolerance: 5%}}
relations: {needs: {inverse: by, carries: [dead], pairs: {idea: [gate]}}}
ranks: [open, alive]
packs: [kg]
mounts: {m: {path: ../theirs}, b: ../theirs.knoten}
datasets: {all: {members: [root, m], floor: {obligations: pii}}}
labels: {self: {trust: "c:1", freshness: {value: fresh, until: 2030-01-01}}, m: {obligations: [x]}}
rules:
  - {id: a, when_type: idea, require_edge_target: {rel: needs, min: 1}, require_expr: "gain > 1"}
  - {id: b, require_field_one_of: {x: [y]}, require_result_min: {n: 3}, require_field_type: {x: number}}
"""
TRIALS = """number,value_loss,datetime_start,datetime_complete,params_lr,state
0,0.5,2026-01-01 10:00:00,2026-01-01 10:01:00,0.1,COMPLETE
1,0.2,2026-01-01 10:02:00,2026-01-01 10:03:00,0.3,PRUNED
"""
DOWNLOAD = """"Name","State","Notes","Created","Runtime","lr","val/loss"
"b-2","finished","-","2026-01-01T11:00:00.000Z","60","0.1","0.4"
"a-1","crashed","x","2026-01-01T10:00:00.000Z","9","0.3",""
"""
VAULT_NOTE = """---
tags: [a, b]
aliases: [Other]
---
# A note

[[Other#Part|see]] ![[x.png|30]] [y](y%20z.md) #tag [@key, p. 3] `[[code]]` $a_1$
"""
BIBTEX = r"""@string{j = "Journal"}
@article{key, title={On {\"U}ber $x^2$}, author={A, B and others}, journal=j, year=2020, doi={10.1/x}}
"""
COMMITS = """conjecture(a): a claim

Depends-On: b, c
Status: math.conjectured
---
refute(a)!: no

Refutes: a
BREAKING CHANGE: it falls
"""
LINES = '{"type":"config","metricName":"loss","bestDirection":"lower"}\n{"run":1,"commit":"a","metric":1.5,"metrics":{"x":1},"status":"keep","description":"d"}\n'
TRACE = '{"result":"deny","mode":"enforce","chain":["a"],"executor":"a","target":"t","evaluations":[{"id":"named","class":"hard","point":"PAG","outcome":"unsatisfied"}]}'
CHARTER = """  - {id: p, targets: [idea], effect: require-approval, window: 5, approvers: [keeper], require_field: x, probe: 'ASK {}'}
tools: [{name: t, reason: r}]
keep_refused: hash
"""


def run(ground: Ground) -> Iterator[Tally]:
    folder = ground.fresh()
    plain, governed, theirs = (
        Graph(folder / name, key=ground.key) for name in ("plain", "governed", "theirs")
    )

    def filed(path: Path, *reads: Callable[[], object]) -> Callable[[bytes], None]:
        def attempt(data: bytes) -> None:
            old = path.read_bytes() if path.exists() else None
            path.write_bytes(data)
            try:
                for read in reads:
                    read()
            finally:
                path.unlink() if old is None else path.write_bytes(old)

        return attempt

    def typed(read: Callable[[str], object]) -> Callable[[bytes], object]:
        return lambda data: read(data.decode(errors="replace"))

    def imported(name: str) -> Callable[[bytes], None]:
        return filed(folder / name, lambda: plain.import_file(folder / name, dry_run=True))

    charter = governed.root / "governance.yaml"
    principals = "principals:" + charter.read_text().partition("principals:")[2]
    evidence = json.dumps(
        governed.govern.evidence().decisions[0] | {"verdict": {"signed": "x", "signature": "y"}}
    )
    governed.govern.delegate("other", ground.scratch / "other.pub", "north", until="1h")
    verdict = max(governed.root.glob("verdicts/*/*.json"))
    parsers: dict[str, tuple[str | bytes, Callable[[bytes], object]]] = {
        "a node": (
            NODE,
            filed(
                plain.root / "nodes/f.md",
                plain.validate,
                plain.frontier,
                lambda: plain.show("f"),
                lambda: plain.export("ntriples"),
                lambda: plain.update("f", tags="x", dry_run=True),
            ),
        ),
        "graph.yaml": (
            CONFIG,
            filed(plain.root / "graph.yaml", lambda: plain.index(within="all"), plain.validate),
        ),
        "an expression": (
            "gain / max(n, 1) ** 2 >= 0.5 or not (a - b < abs(c))",
            typed(
                lambda text: plain.commit(
                    "g", type="gate", status="active", fields={"check": text}, dry_run=True
                )
            ),
        ),
        "a request": (
            'search(kind="entity", query="Al", limit=3) | neighbors(node_id=$prev[0].id, relations=["extends"])',
            typed(plain.request),
        ),
        "a pattern": (
            "MATCH (a:idea {status: 'open'})-[e:`prov:wasDerivedFrom`*1..2]->(b) WHERE NOT a.x IN [1] RETURN b.id AS k, count(*) ORDER BY k LIMIT 3",
            typed(plain.match),
        ),
        "khive's SPARQL": (
            "SELECT ?a ?b WHERE { ?a a :concept . ?a :extends+ ?b . ?b :name 'Beta' } LIMIT 3",
            typed(plain.kg.query),
        ),
        "a search": ('warm-up "C++" 3e-4 学习率 NOT x', typed(plain.query)),
        "a table": (LOG, imported("log.tsv")),
        "JSON Lines": (LINES, imported("log.jsonl")),
        "Optuna's table": (TRIALS, imported("trials.csv")),
        "a table of W&B": (DOWNLOAD, imported("runs.csv")),
        "a note": (VAULT_NOTE, imported("note.md")),
        "BibTeX": (BIBTEX, imported("refs.bib")),
        "commit messages": (
            COMMITS,
            filed(folder / "c", lambda: Graph(folder, fixture=folder / "c").build(timeline=True)),
        ),
        "a bundle": ((folder / "theirs.knoten").read_bytes(), imported("b.knoten")),
        "governance.yaml": (
            f"{principals}policies:\n{CHARTER}",
            filed(folder / "g.yaml", lambda: governed.govern.replay(rules=folder / "g.yaml")),
        ),
        "a verdict": (verdict.read_bytes(), filed(verdict, governed.govern.audit)),
        "a trace": (TRACE, filed(folder / "t", lambda: governed.govern.audit(trace=folder / "t"))),
        "evidence": (evidence, lambda data: theirs.govern.evidence(decisions=_objects(data))),
    }
    tally = Tally(f"mutated input for {len(parsers)} parsers")
    for name, (seed, parse) in parsers.items():
        for _ in ground.times(TRIES):
            data = _mutated(seed if isinstance(seed, bytes) else seed.encode(), ground.random)
            try:
                parse(data)
                tally.count("answered")
            except KnotenError:
                tally.count("refused")
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                tally.count(
                    "", f"{name}: {error!r:.100} at {Path(place.filename).name}:{place.lineno}"
                )
    yield tally


def _objects(data: bytes) -> list[dict[str, object]]:
    try:
        return [dict(json.loads(data))]
    except (ValueError, TypeError):
        return []


def _mutated(seed: bytes, pick: random.Random) -> bytes:
    """Whole words and bracketed values are swapped too, which gets past the first syntax check."""
    for _ in range(pick.randint(1, 3)):
        spans = [
            found.span()
            for found in re.finditer(
                pick.choice([rb"\w+", rb"(?s).", rb'\[[^][]*\]|\{[^{}]*\}|"[^"]*"']), seed
            )
        ]
        start, end = pick.choice(spans or [(0, 0)])
        other = seed[slice(*pick.choice(spans or [(0, 0)]))]
        new = pick.choice(
            [
                b"",
                other,
                pick.choice(_BITS).encode(),
                pick.choice(_BITS).encode(),
                pick.randbytes(1),
            ]
        )
        seed = seed[:start] + new + seed[pick.choice([start, end, end]) :]
    return seed
