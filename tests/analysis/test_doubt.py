import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knoten import InvalidInput
from knoten.analysis.effective import limits
from knoten.analysis.grounds import Fall, Grounds
from knoten.model.node import Link
from knoten.model.vocabulary import Vocabulary
from knoten.registry import pack_file
from knoten.resources import resource
from knoten.text.yaml_read import read_yaml
from tests.lab import POST_MORTEM, Lab

WORDS = Vocabulary(*(read_yaml(resource(pack_file(name))).value for name in ("core", "ckc")))
BOTH = ["kn:dependsOn", "kn:assumes", "kn:followsFrom"]
RETRACTION = [
    "prov:wasDerivedFrom",
    "prov:used",
    "kn:generalises",
    "kn:explains",
    "kn:survivedGate",
]
NOTHING = [
    "kn:killedByGate",
    "kn:blockedBy",
    "kn:tests",
    "mp:supports",
    "mp:challenges",
    "npx:supersedes",
]


def doubted(lab):
    return [row.id for row in lab.graph.index(all=True).nodes if row.in_question]


def band(lab, name):
    return {row.id: row.because for row in getattr(lab.graph.frontier(), name)}


def test_what_each_relation_carries(lab):
    for fall in ("dead", "retracted"):
        lab.node(fall, status=fall)
        for rel in BOTH + RETRACTION + NOTHING:
            lab.node(f"{fall}-{rel.partition(':')[2]}", f"{rel}={fall}")
        lab.node(f"{fall}-general", f"npx:supersedes={fall}", "npx:supersedes=other")
    short = [rel.partition(":")[2] for rel in BOTH + RETRACTION]
    expected = [f"dead-{name}" for name in short[:3]] + [
        f"retracted-{name}" for name in [*short, "general"]
    ]
    assert set(doubted(lab)) == set(expected)


NAMES = "abcdefg"
names = st.sampled_from(NAMES)
folders = itertools.count()


@settings(max_examples=settings().max_examples // 4)
@given(
    st.lists(
        st.sampled_from(["alive", "alive", "alive", "open", "dead", "retracted"]),
        min_size=7,
        max_size=7,
    ),
    st.lists(
        st.tuples(
            names, st.sampled_from([*BOTH[::2], "prov:used", "npx:retracts", "mp:supports"]), names
        ),
        min_size=4,
        max_size=14,
    ),
    st.lists(st.tuples(names, names), max_size=3),
)
def test_the_engine_agrees_with_a_naive_closure(tmp_path, words, links, despite):
    status = dict(zip(NAMES, words, strict=True))
    lab = Lab(tmp_path / str(next(folders)), "")
    for name in NAMES:
        excused = ", ".join({f"{fallen}: ok" for node, fallen in despite if node == name})
        own = [f"{rel}={to}" for source, rel, to in links if source == name]
        lab.node(name, *own, status=status[name], knoten=f"{{despite: {{{excused}}}}}")

    def closure(start, rels, excusable=True):
        reached = {start}
        for _ in NAMES:
            reached |= {
                s
                for s, rel, to in links
                if to in reached and rel in rels and not (excusable and (s, start) in despite)
            }
        return reached - {start}

    carriers = {"dead": BOTH, "retracted": BOTH + RETRACTION}
    falls = {(name, word) for name, word in status.items() if word in carriers}
    falls |= {
        (to, "retracted")
        for source, rel, to in links
        if rel == "npx:retracts" and status[source] == "alive"
    }
    standing = set(NAMES) - {name for name, _ in falls}
    reaching = {
        name: {fall for fall in falls if name in closure(fall[0], carriers[fall[1]])}
        for name in standing
    }

    assert set(doubted(lab)) == {name for name in standing if reaching[name]}
    for name in standing:
        chains = lab.graph.show(name).chains or []
        assert {(chain.fallen, chain.kind) for chain in chains} == reaching[name]
        assert all(
            hop in links
            for c in chains
            for hop in zip(c.route, c.relations, c.route[1:], strict=False)
        )
    for name in NAMES:
        assert {row.id for row in lab.graph.affected(name).affected} == closure(
            name, carriers["retracted"]
        ) & standing
    for claim in lab.graph.status().claims:
        if claim.id not in standing or any(
            claim.id in closure(name, BOTH[:2]) for name, _ in falls
        ):
            assert claim.effective_status in carriers
        else:
            opens = [name for name in standing if status[name] == "open"]
            weak = any(
                claim.id in {name, *closure(name, BOTH[:2], excusable=False)} for name in opens
            )
            assert claim.effective_status == ("open" if weak else "alive")


@given(
    st.lists(
        st.sampled_from([*(word for word in WORDS.ranks if "math" in word), "math.disproved"]),
        min_size=7,
        max_size=7,
    ),
    st.lists(st.tuples(names, st.sampled_from(["kn:dependsOn", "ckc:closes"]), names), max_size=10),
)
def test_goals_with_several_proofs_agree_with_a_naive_fixed_point(words, links):
    rank, own = WORDS.ranks, dict(zip(NAMES, words, strict=True))
    broken = {name for name in NAMES if own[name] == "math.disproved"}
    needs = {n: {to for s, rel, to in links if s == n and rel == "kn:dependsOn"} for n in NAMES}
    proofs = {
        n: {s for s, rel, to in links if to == n != s and rel == "ckc:closes" and n not in broken}
        for n in NAMES
    }
    status, level, doubt = dict(own), dict.fromkeys(NAMES, 4), set(broken)
    for _, n in itertools.product(NAMES, set(NAMES) - broken):
        status[n] = max([status[n], *(status[p] for p in proofs[n] - broken)], key=rank.get)
    for _, n in itertools.product(range(30), NAMES):
        best = 4 if n in broken else max([rank[own[n]], *(level[p] for p in proofs[n] - broken)])
        level[n] = min([best, rank.get(status[n], 4), *(level[ground] for ground in needs[n])])
        borrows = n not in broken and (rank[own[n]] == 0 or status[n] != own[n])
        if needs[n] & doubt or (borrows and proofs[n] and proofs[n] <= doubt):
            doubt.add(n)

    stated = {name: own[name] for name in NAMES if own[name] != status[name]}
    grounds = Grounds(WORDS, status, map(Link._make, links), {}, stated)
    found = limits(grounds)
    assert grounds.spread().keys() | broken == doubt
    for name in set(NAMES) - broken:
        assert rank[found.get(name, [status[name]])[0]] == level[name]


def test_a_chain_100_000_deep_needs_no_recursion():
    ids = [str(number) for number in range(100_001)]
    links = [Link(upper, "kn:dependsOn", lower) for lower, upper in itertools.pairwise(ids)]
    statuses = dict.fromkeys(ids, "math.machine-checked") | {
        "0": "math.disproved",
        "1": "math.open",
    }
    grounds = Grounds(WORDS, statuses, links, {}, {})
    assert grounds.spread()["100000"][0] == Fall("0", "dead")
    assert limits(grounds)["100000"] == ("math.open", "1")


def test_a_long_route_is_cut_short_and_keeps_both_ends(lab):
    lab.node("n0")
    for number in range(1, 26):
        lab.node(f"n{number}", f"prov:used=n{number - 1}")
    farthest = lab.graph.affected("n0").affected[-1]
    lab.graph.update("n0", status="retracted")
    for chain in (farthest, lab.graph.show("n25").chains[0]):
        assert (chain.distance, chain.relations[-1]) == (25, "…")
        assert chain.route == [f"n{number}" for number in [*range(25, 4, -1), 0]]


def test_retracting_an_experiment_of_rl_reward_shakes_its_general_finding(rl_reward):
    lab, general = rl_reward, "finding-variance-is-the-lever"
    assert (doubted(lab), band(lab, "unblocked")) == ([], {})
    predicted = [row.id for row in lab.graph.affected("exp-reward-scale").affected]
    written = lab.graph.update("exp-reward-scale", status="retracted", sections=POST_MORTEM)
    assert general in written.shaken
    assert (
        set(written.shaken) == set(predicted) == set(doubted(lab)) == set(band(lab, "in_question"))
    )
    assert (
        "in question  : npx:supersedes finding-reward-scaling → prov:wasDerivedFrom exp-reward-scale, which is retracted"
    ) in lab.cli("show", general).out
    for command in (["index"], ["query", "lever"]):
        assert "IN QUESTION" in lab.cli(*command).out.splitlines()[0]
    assert lab.cli("frontier").out.splitlines()[2].startswith("IN QUESTION")
    assert lab.graph.validate().valid
    lab.graph.update("exp-reward-scale", status="alive")
    assert doubted(lab) == []


def test_despite_stops_that_fall_at_that_node_and_no_other(lab):
    lab.node("x", status="dead")
    lab.node("y")
    lab.node("mid", "kn:dependsOn=x", "kn:dependsOn=y")
    lab.node("top", "kn:dependsOn=mid")
    lab.node("side", "kn:dependsOn=x")
    for fallen, reason, message in [("y", "ok", "has not fallen"), ("x", "...", "give the reason")]:
        with lab.refused(message):
            lab.graph.update("mid", despite={fallen: reason})
    assert lab.cli("update", "mid", "--despite", "x=Holds on the other data.").code == 0
    assert (doubted(lab), lab.graph.effective("top").effective_status) == (["side"], "alive")
    assert "despite      : x: Holds on the other data." in lab.cli("show", "mid").out
    assert lab.graph.update("y", status="dead").shaken == ["mid", "top"]
    lab.graph.update("y", status="alive")
    assert lab.graph.update("x", status="retracted").shaken == ["mid", "top"]


def test_a_death_is_in_doubt_when_what_it_rests_on_is(lab):
    lab.node("eval")
    lab.node("gate", type="gate")
    lab.node("wall")
    lab.node("run", "prov:used=eval", "kn:tests=tested")
    lab.node("own-run", "kn:dependsOn=sound", "kn:tests=sound")
    lab.node("blocked", "kn:blockedBy=wall", status="open")
    for name, links in {
        "tested": [],
        "sound": [],
        "derived": ["prov:wasDerivedFrom=run"],
        "killed": ["kn:killedByGate=gate"],
    }.items():
        lab.node(name, *links, status="dead")
    assert band(lab, "unblocked") == {}
    lab.graph.update("wall", status="dead")
    written = lab.graph.commit(
        "oops", type="retraction", status="alive", links={"npx:retracts": ["eval", "gate"]}
    )
    assert (written.shaken, set(written.unblocked)) == (["run"], {"tested", "derived", "killed"})
    assert band(lab, "unblocked") == {
        "blocked": "its wall wall is dead",
        "derived": "its source run is in question",
        "killed": "its gate gate was retracted",
        "tested": "the experiment run is in question",
    }
    assert "UNBLOCKED    : its gate gate was retracted" in lab.cli("query", "killed").out
    lab.graph.update(["tested", "killed"], despite={"eval": "Ran it again."})
    assert list(band(lab, "unblocked")) == ["blocked", "derived", "killed"]


def test_a_node_in_question_holds_no_record(lab):
    lab.config("metrics: {acc: {}}")
    lab.node("data", status="retracted")
    lab.node("high", "prov:used=data", results="{acc: 9}")
    lab.node("low", results="{acc: 1}")
    assert lab.graph.metric("acc").best.id == "low"


@pytest.mark.parametrize("by_link", [False, True])
def test_a_rule_against_doubt_never_blocks_the_fall_but_blocks_building_on_it(lab, by_link):
    lab.config("rules: [{id: sound, when_type: claim, forbid_in_question: true}]")
    lab.node("data")
    lab.node("run", "prov:used=data")
    lab.node("far", "prov:wasDerivedFrom=run", type="claim")
    lab.save()
    lab.graph.update("far", results={"n": 1})
    if by_link:
        written = lab.graph.commit("oops", type="x", status="alive", links={"npx:retracts": "data"})
    else:
        written = lab.graph.update("data", status="retracted")
    assert [found.mend for found in written.consequences] == ["--despite data=..."]
    lab.git("add", ".")
    assert lab.graph.validate(staged=True).valid
    with lab.refused("since data fell"):
        lab.graph.commit("late", type="claim", links={"prov:used": "run"})
    assert lab.broken() == [("far", "sound")]
    lab.graph.update("run", despite={"data": "Checked."})
    assert lab.broken() == []


def test_a_graph_adds_relations_and_changes_what_others_carry(lab):
    lab.config(
        "relations:\n  lab:cites: {inverse: lab:citedBy, carries: dead}\n  prov:used: {carries: []}"
    )
    lab.node("dead", status="dead")
    lab.node("gone", status="retracted")
    lab.node("a", "lab:cites=dead")
    lab.node("b", "lab:cites=gone", "prov:used=gone")
    assert (doubted(lab), lab.broken()) == (["a"], [])
    assert lab.graph.show("dead").backlinks == [{"rel": "lab:citedBy", "to": "a"}]


def test_a_graph_gives_its_own_ranks(lab):
    lab.config("ranks: [fallen, open, piloted, alive, replicated]")
    lab.node("pilot", status="piloted")
    lab.node("gate", status="active")
    lab.node("a", "kn:assumes=pilot", "kn:dependsOn=gate", status="replicated")
    lab.node("b", "kn:dependsOn=gate", "prov:used=pilot", status="replicated")
    assert [(c.id, c.effective_status, c.weakest_dep) for c in lab.graph.status().claims] == [
        ("gate", "active", None),
        ("a", "piloted", "pilot"),
        ("pilot", "piloted", None),
        ("b", "replicated", None),
    ]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("relations: {x: {carries: dead}}", "needs an `inverse`"),
        ("relations: {x: {inverse: y, carries: ded}}", "cannot carry 'ded'"),
        ("relations: {x: {inverse: y, caries: dead}}", "unknown key"),
        ("relations: {x: {inverse: kn:tests}}", "more than one"),
        ("statuses: [open]\nranks: [pilot]", "not in `statuses`"),
        ("commits: true", "must be a path"),
        ("rules: [{id: r, forbid_in_question: yes}]", "true or false"),
    ],
)
def test_bad_declarations_are_named(lab, config, message):
    lab.config(config)
    with pytest.raises(InvalidInput, match=message):
        lab.graph.validate()


def test_a_node_that_another_retracts_never_looks_alive(lab):
    lab.node("claim")
    lab.node("oops", "npx:retracts=claim")
    for command in (["show", "claim"], ["index"], ["query", "claim"]):
        assert "⊘ RETRACTED, filed as ALIVE" in lab.cli(*command).out
    assert [row.id for row in lab.graph.index().nodes if row.retracted] == ["claim"]
    assert "as long as oops is alive" in lab.cli("update", "claim", "--status", "alive").out


def test_a_limit_keeps_the_nearest_of_the_affected(lab):
    lab.node("base")
    for name, ground in (("z", "base"), ("y", "base"), ("b", "z"), ("a", "y"), ("c", "a")):
        lab.node(name, f"kn:dependsOn={ground}")
    for limit in range(1, 7):
        told = lab.graph.affected("base", limit=limit)
        assert ([row.id for row in told.affected], told.total) == ([*"yzabc"][:limit], 5)
