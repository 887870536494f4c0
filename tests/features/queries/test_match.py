import contextlib
import itertools
import random
import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knoten import InvalidInput, ParseError, TimeLimit

RELATIONS = {"kn:tests": False, "prov:used": False, "rivals": True}
TYPES = ["idea", "finding"]


def rows(lab, query, **options):
    return [tuple(row.values()) for row in lab.graph.match(query, **options).rows]


def random_graph(lab, chance):
    lab.config("relations: {rivals: {symmetric: true}}")
    nodes = {f"n{n}": (chance.choice(TYPES), chance.choice([None, 0, 1, 2.5])) for n in range(6)}
    links = {
        (chance.choice([*nodes]), chance.choice([*RELATIONS]), chance.choice([*nodes]))
        for _ in range(14)
    }
    for key, (kind, x) in nodes.items():
        own = [f"{rel}={to}" for source, rel, to in sorted(links) if source == key]
        lab.node(key, *own, *own[:1], type=kind, results=None if x is None else f"{{x: {x}}}")
    return nodes, links | {(to, rel, source) for source, rel, to in links if RELATIONS[rel]}


def ways(links, start, end, rel, directed, hops, seen=()):
    """How many links or simple paths join two nodes."""
    onward = [to for source, each, to in links if (source, each) == (start, rel)]
    if not directed and not RELATIONS[rel]:
        onward += [
            source for source, each, to in links if (to, each) == (start, rel) and source != to
        ]
    if hops is None:
        return onward.count(end)
    return sum(
        (there == end and len(seen) + 1 >= hops[0])
        + (len(seen) + 1 < hops[1] and ways(links, there, end, rel, directed, hops, (*seen, start)))
        for there in onward
        if there not in (*seen, start)
    )


CONDITIONS = {
    "a.results.x > 0": ("FILTER(?ax > 0)", lambda a, b: a is not None and a > 0),
    "NOT (a.results.x = b.results.x)": (
        "FILTER(!(?ax = ?bx))",
        lambda a, b: None not in (a, b) and a != b,
    ),
    "a.results.x IS NULL OR b.results.x <> 1": (
        "FILTER(!BOUND(?ax) || ?bx != 1)",
        lambda a, b: a is None or b not in (None, 1),
    ),
    "true": ("", lambda a, b: True),
}


@pytest.mark.parametrize("seed", range(6))
def test_it_agrees_with_brute_force_and_with_sparql(lab, seed):
    chance = random.Random(seed)
    nodes, links = random_graph(lab, chance)
    found = 0
    for attempt in range(40):
        plain = attempt < 2
        steps = [
            (*chance.choices("abc", k=2), chance.choice([*RELATIONS]), plain or chance.random() < 0.7,
             None if plain else chance.choice([None, None, (1, 3), (2, 2)]))
            for _ in range(chance.randint(1, 2))
        ]  # fmt: skip
        kind, condition = chance.choice(TYPES), chance.choice([*CONDITIONS])
        sparql_filter, holds = CONDITIONS[condition]
        expected = []
        for chosen in itertools.product(nodes, repeat=3):
            bound, times = dict(zip("abc", chosen, strict=True)), 1
            for source, target, *step in steps:
                times *= ways(links, bound[source], bound[target], *step)
            expected += (
                [chosen]
                * times
                * (nodes[chosen[2]][0] == kind and holds(*(nodes[n][1] for n in chosen[:2])))
            )
        paths = [
            f"({s})-[:`{rel}`{'*{}..{}'.format(*hops) if hops else ''}]-{'>' * way}({t})"
            for s, t, rel, way, hops in steps
        ]
        query = f"MATCH {', '.join(paths)}, (a), (b), (c:{kind}) WHERE {condition} RETURN a, b, c"
        assert sorted(rows(lab, query)) == expected, query
        found += bool(expected)
        if plain:
            triples = " ".join(
                f"?{s} {rel if ':' in rel else ':' + rel} ?{t} ." for s, t, rel, *_ in steps
            )
            optional = "OPTIONAL { ?a result:x ?ax } OPTIONAL { ?b result:x ?bx }"
            asked = f"SELECT ?a ?b ?c {{ ?a :id ?i . ?b :id ?j . ?c a :{kind} . {triples} {optional} {sparql_filter} }}"
            assert (
                sorted(tuple(row.values()) for row in lab.graph.sparql(asked).rows) == expected
            ), asked
    assert found > 10


@pytest.fixture
def lab(lab):
    lab.node(
        "n0",
        "kn:dependsOn=n1",
        "prov:used=gone",
        tags="[Fast]",
        results="{x: 1}",
        body="# 50% [off]",
    )
    lab.node("n1", status="dead", results="{x: 3}", valid_to="2020")
    lab.node("n2", results="{x: text}")
    return lab


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("match (a) where a.in_question return a.id", [("n0",)]),
        (
            "MATCH (a)-[e]->() RETURN e.relation, e.weight, a.effective_status",
            [("kn:dependsOn", 1.0, "dead")],
        ),
        ("MATCH (a {id: 'N1'})<-[:kn:dependsOn]-(b) RETURN b", [("n0",)]),
        (
            "MATCH (a) WHERE 'fast' IN a.tags AND a.title LIKE '_0% [O%' AND a.tags CONTAINS 'FAST' RETURN a",
            [("n0",)],
        ),
        ("MATCH (a) WHERE a.status NOT IN ['alive'] RETURN a", [("n1",)]),
        (
            "MATCH (a) RETURN count(a.tags), avg(a.results.x), max(a.results.x), count(DISTINCT a.type)",
            [(1, 2, "text", 1)],
        ),
        ("MATCH (a) WHERE a.results.x > 9 RETURN count(*), min(a.id)", [(0, None)]),
        ("MATCH (a) RETURN a.id ORDER BY a.valid_to DESC, a.id DESC SKIP 1 LIMIT 1", [("n2",)]),
        ("MATCH (a) RETURN DISTINCT a.status AS s ORDER BY s DESC", [("dead",), ("alive",)]),
    ],
)
def test_what_a_query_answers(lab, query, expected):
    assert rows(lab, query) == expected


def test_it_looks_back_says_what_it_cut_and_writes_csv(lab):
    lab.save()
    lab.node("n3")
    assert rows(lab, "MATCH (a) RETURN count(*)", as_of="HEAD", valid_at="2021") == [(2,)]
    assert lab.graph.match("MATCH (a) RETURN a", limit=3).truncated
    assert (
        lab.cli("match", "MATCH (a {id: 'n0'}) RETURN a.results.x AS `=x`", "--format", "csv").out
        == "'=x\n1\n"
    )


@pytest.mark.parametrize(
    ("query", "says"),
    [
        ("MATCH (a:findng) RETURN a", "Did you mean 'finding'"),
        ("MATCH (a)-[:tests]->(b) RETURN a", "Did you mean 'kn:tests'"),
        ("MATCH (a)-[:`kn:testedBy`]->(b) RETURN a", "turn the arrow"),
        ("MATCH (a) WHERE a.status = dead RETURN a", "text goes in quotes"),
        ("MATCH (a) DELETE a", "only read"),
        ("MATCH (a)-[*11]->(b) RETURN a", "from 1 to 10"),
        ("MATCH (a) WHERE " + "(" * 99, "too deeply"),
    ],
)
def test_a_slip_is_named(lab, query, says):
    assert says in lab.cli("match", query).err


WORDS = [
    *"()[]{}-><:,.*|=`'",
    "a",
    "b",
    "..",
    "1",
    "'x'",
    "finding",
    "id",
    "AND",
    "NOT",
    "IN",
    "IS",
    "NULL",
    "count",
    "AS",
    "DISTINCT",
]
SOUND = [
    "MATCH",
    "(",
    "a",
    ":",
    "finding",
    "{",
    "id",
    ":",
    "'x'",
    "}",
    ")",
    "-",
    "[",
    "e",
    "*",
    "1",
    "..",
    "2",
    "]",
    "-",
    ">",
    "(",
    "b",
    ")",
    "WHERE",
    "NOT",
    "a",
    ".",
    "id",
    "IN",
    "[",
    "1",
    "]",
    "RETURN",
    "a",
    ",",
    "count",
    "(",
    "e",
    ")",
    "AS",
    "n",
    "ORDER",
    "BY",
    "n",
    "LIMIT",
    "1",
]


@given(
    st.lists(
        st.tuples(
            st.integers(0, len(SOUND)),
            st.integers(0, 4),
            st.lists(st.sampled_from(WORDS), max_size=2),
        ),
        max_size=2,
    )
)
def test_no_text_gives_anything_but_rows_or_a_clear_error(lab, edits):
    words = SOUND[:]
    for at, cut, new in edits:
        words[at : at + cut] = new
    with contextlib.suppress(InvalidInput if edits else ()):
        assert lab.graph.match(" ".join(words)).columns


def test_no_query_text_reaches_sql(lab, monkeypatch):
    statements = []

    class Watched(sqlite3.Connection):
        def execute(self, statement, *arguments):
            statements.append(statement)
            return super().execute(statement, *arguments)

    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: connect(*a, factory=Watched, **k))
    assert (
        rows(lab, "MATCH (a {id: \"evil'--\"})-->(b) WHERE b.`evil` = 'evil' RETURN a.`evil'`")
        == []
    )
    assert "no type" in lab.cli("match", "MATCH (a:`evil'`) RETURN a").err
    assert (len(statements) > 20, [each for each in statements if "evil" in each]) == (True, [])


def test_a_cross_join_ends_at_its_time_limit(lab):
    with pytest.raises(TimeLimit):
        lab.graph.match(f"MATCH {', '.join(['()'] * 30)} RETURN count(*)", timeout=0.2)
    with pytest.raises(ParseError, match="too long"):
        lab.graph.match(f"MATCH {', '.join(['()'] * 300)} RETURN count(*)")


def test_a_time_is_on_its_own_day(lab):
    lab.node("dated", created="2026-03-14")
    lab.node("timed", created="2026-03-14T09:30:00Z")
    both = [{"n": "dated"}, {"n": "timed"}]
    assert lab.graph.match("MATCH (n) WHERE n.created = '2026-03-14' RETURN n").rows == both
    query = "SELECT ?n { ?n :created ?day FILTER(?day <= '2026-03-14'^^xsd:date) } ORDER BY ?n"
    assert lab.graph.sparql(query).rows == both


@pytest.mark.parametrize(("field", "meant"), [("gain", "results.gain"), ("casue", "cause")])
def test_a_field_that_no_node_has_is_pointed_out(lab, field, meant):
    lab.node("a", results="{gain: 1}", cause="x")
    (warning,) = lab.graph.match(f"MATCH (n) WHERE n.{field} > 0 RETURN n").warnings
    assert warning.endswith(f"has '{field}'; did you mean '{meant}'?")
    assert lab.graph.match(f"MATCH (n) RETURN n.{meant}").warnings == []


@pytest.mark.parametrize(
    ("language", "query", "said"),
    [
        ("match", "MATCH (a)-[e]->(b) RETURN type(e)", "LINK.relation"),
        ("match", "MATCH (a) OPTIONAL MATCH (a)-->(b) RETURN a", "no OPTIONAL"),
        ("match", "MATCH (a) WHERE a.created > 2026-01-01 RETURN a", "date goes in quotes"),
        ("match", "MATCH (a) WHERE NOT (a)-->() RETURN a", "goes in MATCH"),
        ("sparql", "MATCH (a) RETURN a", "knoten match"),
        ("sparql", "ASK { ?a results:gain ?b }", "Did you mean 'result'"),
        ("sparql", "ask.rq", "- < FILE"),
    ],
)
def test_habits_from_other_languages_get_advice(lab, language, query, said):
    assert said in lab.cli(language, query).err
