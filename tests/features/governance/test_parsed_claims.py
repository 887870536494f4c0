"""What a claim or a shape says is for a parser to decide, and never for a pattern."""

import shutil
import socket

import pytest

from knoten import InvalidInput, NotFound, Refused
from tests.features.governance.office import key, note, public
from tests.features.governance.test_policies import REVIEWED, asks, place, tally


def claiming(claim):
    indented = claim.replace("\n", "\n      ")
    return f"policies:\n  - id: p\n    targets: tally\n    claim: |\n      {indented}"


def shaped(office, constraint):
    office.write("shapes.ttl", f"[] sh:targetClass kn:tally ; sh:sparql [ {constraint} ] .")
    return office.enact("shapes: shapes.ttl")


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("SELECT ?n { ?n :status ?s . ?from :status ?s }", "ab"),
        ("SELECT ?n { ?n :status ?s . $FROM kn:status ?s }", "ab"),
        ("SELECT ?n { ?n :status ?s FILTER(?s != 'from kn:x') }", "ab"),
        ('SELECT ?n { ?n :status ?s FILTER(?s != """a " \n from <x>""") }', "ab"),
        ("SELECT ?n # from kn:\n { ?n :status ?s }", "ab"),
        ("SELECT ?n { ?n :status ?s OPTIONAL { ?n :valid-from :x } }", "ab"),
        ("SELECT ?n (1 AS ?from) (2 AS ?froq) (3 AS ?froM) { ?n :status ?s }", "ab"),
        ("PREFIX from: <urn:knoten:ns#> SELECT ?n { ?n from:status ?s }", "ab"),
        ("SELECT ?n { ?n :status '\\u0061live' }", "ab"),
        ("SELECT ?n FROM graph:north { ?n :status ?s }", "a"),
        ("SELECT ?n FROM<urn:knoten:graph:lab/graphs/north>{ ?n :status ?s }", "a"),
        ("SELECT ?n from # there\n graph:north { ?n :status ?s }", "a"),
        ("PREFIX a-b: <urn:knoten:graph:lab/graphs/> SELECT ?n FROM a-b:north { ?n :id ?i }", "a"),
        ("SELECT ?n FROM NAMED graph:north { ?n :status ?s }", ""),
    ],
)
def test_only_a_from_clause_chooses_the_dataset(lab, query, found):
    lab.node("north/a")
    lab.node("south/b")
    assert sorted({row["n"] for row in lab.graph.sparql(query).rows}) == [*found]


def test_an_escaped_service_reaches_nothing_from_a_claim_or_a_shape(office):
    with socket.create_server(("127.0.0.1", 0)) as own:
        own.setblocking(False)
        url = f"<http://127.0.0.1:{own.getsockname()[1]}/>"
        for word in ("SERVICE", "\\u0053ERVICE"):
            with pytest.raises(Refused, match=r"SERVICE is refused|not SPARQL"):
                office.enact(claiming(f"ASK {{ {word} {url} {{ $target ?p ?o }} }}"))
        with pytest.raises(Refused, match="SERVICE is refused"):
            shaped(office, f"sh:select 'SELECT $this {{ SERVICE {url} {{ $this ?p ?o }} }}'")
        with pytest.raises(BlockingIOError):
            own.accept()


def test_an_error_blames_no_word_in_a_string(lab):
    with pytest.raises(InvalidInput, match="no prefix 'nod'"):
        lab.graph.sparql("ASK { nod:a :name 'it\\'s a load' }")


def test_a_variable_called_from_admits_no_second_placement(households):
    text = (households.root / "governance.yaml").read_text()
    households.write("governance.yaml", text.replace("?other", "?from"))
    households.by("keeper").govern.seal()
    with households.denied(r"placed already\. \(see h3, h3-south\)"):
        place(households.by("nora"), "h3-north", "h3")
    assert households.is_sound()


@pytest.mark.parametrize(
    "claim",
    [
        "ASK { $target :name ?n FILTER(?n != '$target') }",
        "ASK { $target :name ?n FILTER(?n != '$target' && ?n != <urn:x?target=1>) }",
        "ASK { $target :name ?target·s FILTER(?target·s != '$target') }",
        "ASK { VALUES ?t { $target } ?t :name ?n FILTER(?n != '$target') }",
        "ASK { ?t :name ?n FILTER(?n != '$target' && (1<2&&?t=$target&&2>1)) }",
        "# Not :retracted, from kn:\nASK { $target :name ?n FILTER(?n != '$target') }",
        "ASK { $target :name ?n FILTER(?n != '$target' && $target != node:retracted-paper) }",
    ],
)
def test_only_a_variable_stands_for_the_target(office, claim):
    office.enact(claiming(claim))
    tally(office.by("nora"), "fine", title="Fine")
    with office.denied("not met"):
        tally(office.by("nora"), title="$target")


@pytest.mark.parametrize(
    ("claim", "said"),
    [
        ("ASK { $traget :name ?n } # about $target", "only in a string, comment or IRI"),
        ("ASK { $target <urn:knoten:ns#inQuestion> false }", "forbid_in_question"),
        ("PREFIX k: <urn:knoten:ns#in> ASK { $target k:Question false }", "forbid_in_question"),
        ("BASE <urn:knoten:ns> ASK { $target <#retracted> false }", "forbid_in_question"),
    ],
)
def test_a_claim_that_cannot_see_what_it_asks_about_is_refused(office, claim, said):
    with pytest.raises(Refused, match=said):
        office.enact(claiming(claim))


def test_comments_mislead_neither_witnesses_nor_advice(office):
    claim = "# Ask about kn:test\nASK { FILTER # none\nNOT EXISTS { $target prov:used ?used } }"
    assert office.enact(claiming(claim)).notes == []
    note(office.by("nora"), "a")
    with office.denied(r"\(see a\)"):
        tally(office.by("nora"), links={"prov:used": "a"})


@pytest.mark.parametrize(
    "constraint",
    [
        "sh:select 'SELECT $this { $this :by ?x ; kn:by ?y ; a prov:Entity }'",
        "sh:select 'PREFIX gov: <urn:knoten:ns#> SELECT $this { $this gov:by ?x ; :by ?y }'",
        "sh:prefixes [ sh:declare [ sh:prefix 'gov' ; sh:namespace 'urn:knoten:ns#' ] ] ;"
        " sh:select 'SELECT $this { $this gov:by ?x ; :by ?y }'",
    ],
)
def test_sh_sparql_has_our_prefixes_unless_it_declares_its_own(office, constraint):
    shaped(office, f"sh:message 'Nobody signs.' ; {constraint}")
    tally(office.by("nora"), "fine")
    with office.denied("Nobody signs"):
        tally(office.by("nora"), fields={"by": "me"})
    assert office.is_sound()


@pytest.mark.parametrize(
    ("pattern", "said"),
    [("GRAPH ?g { $this ?p ?o }", "as one graph"), ("$this :inQuestion true", "cannot see")],
)
def test_sh_sparql_that_would_never_find_anything_is_refused(office, pattern, said):
    with pytest.raises(Refused, match=said):
        shaped(office, f"sh:select 'SELECT $this {{ {pattern} }}'")


COMMENTED = "require_expr: |\n      n > 1  # enough\n      and unit == 'per  cent'"


def test_a_comment_in_a_policy_s_expression_hides_no_later_line(office):
    office.enact(f"policies:\n  - id: p\n    targets: tally\n    {COMMENTED}")
    with office.denied("unit"):
        tally(office.by("nora"), results={"n": 2, "unit": "per cent"})
    assert tally(office.by("nora"), results={"n": 2, "unit": "per  cent"}).verdict_id


def test_a_rule_whose_comment_hides_a_line_is_warned_of(lab):
    lab.node("a", results="{n: 2}")
    lab.config(f"rules:\n  - id: r\n    {COMMENTED}")
    assert (lab.broken(), lab.warned()) == ([], [("graph.yaml", "r")])
    lab.config("rules:\n  - id: r\n    require_expr: |\n      n > 1\n      and n < 3  # both")
    assert lab.warned() == []


@pytest.mark.parametrize(
    ("offered", "retried"),
    [
        (
            {"fields": {"valid_to": "2026-04-01T00:00:00.000000Z"}},
            {"fields": {"valid_to": "2099-04-01T00:00:00.000000Z"}},
        ),
        ({"body": "Ours.\ncreated: 2020-01-01"}, {"body": "Ours.\ncreated: 1999-01-01"}),
        ({"body": f"Pay\nuuid: {'1' * 36}"}, {"body": f"Pay\nuuid: {'2' * 36}"}),
    ],
)
def test_an_approval_binds_what_only_looks_like_a_stamp(office, offered, retried):
    office.enact(REVIEWED)
    nora = office.by("nora")
    request = asks(office, lambda: tally(nora, **offered))
    office.by("sam").govern.approve(request)
    assert asks(office, lambda: tally(nora, **retried)) != request
    assert ("approved it" in tally(nora, **offered).notes[0], office.is_sound()) == (True, True)


@pytest.mark.parametrize("spelling", ['"principals":', "principals :", "? principals\n:"])
def test_a_graph_that_lost_its_verdicts_is_not_open_however_it_names_principals(office, spelling):
    text = (office.root / "governance.yaml").read_text()
    office.write("governance.yaml", text.replace("\nprincipals:", f"\n{spelling}"))
    shutil.rmtree(office.root / "verdicts")
    with pytest.raises(NotFound, match="verdicts/ is gone"):
        note(office.graph, "a")


def test_a_public_key_is_told_from_its_path(office, tmp_path):
    file = shutil.copy(public("eve"), tmp_path / "key AAAA.pub")
    assert office.by("keeper").govern.grant("eve", str(file), "east").partitions == ["east"]
    tabbed = key("bob").with_suffix(".pub").read_text().replace(" ", "\t")
    assert office.by("keeper").govern.grant("bob", tabbed, "west").partitions == ["west"]


def test_a_metric_is_not_declared_inside_text_that_looks_like_the_rules(lab, tmp_path):
    lab.config('description: "We have few\nrules: see below"\n# Ours.\nrules: []\n')
    lab.graph.run("echo 'loss: 1'", metric="loss:min", folder=tmp_path)
    text = (lab.root / "graph.yaml").read_text()
    assert text.startswith('description: "We have few\nrules: see below"\nmetrics:\n')
    assert text.endswith("# Ours.\nrules: []\n")
