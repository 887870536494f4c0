"""A failed shape says which field is wrong, what it holds, and what it should."""

import pytest

from knoten.features.governance.deciding.shapes import Shapes
from knoten.features.queries.rdf.mapping import KN

XSD = "http://www.w3.org/2001/XMLSchema#"
PREFIXES = {"kn": KN, "xsd": XSD, "result": "urn:result#", "node": "urn:node/"}
NODE = f"""<urn:node/a> a <{KN}tally>; <{KN}status> "dead"; <{KN}tag> "x", "y";
    <urn:result#n> 2; <urn:result#m> 1; <{KN}tests> <urn:node/b> ."""


@pytest.mark.parametrize(
    ("constraint", "said"),
    [
        ("kn:by; sh:minCount 1", "`by` is missing. (sh:minCount on kn:by)"),
        ("kn:tag; sh:minCount 3", "`tag` needs at least 3 values."),
        ("kn:tag; sh:maxCount 1", "`tag` may have only one value."),
        ('kn:tag; sh:hasValue "z"', '`tag` must include "z".'),
        ('kn:tag; sh:pattern "^z"', '`tag` is "x", "y", and must match the pattern "^z".'),
        ('kn:status; sh:in ("a" "b")', '`status` is "dead", and must be one of "a", "b".'),
        ("kn:status; sh:minLength 9", '`status` is "dead", and must have at least 9 characters.'),
        ("kn:status; sh:datatype xsd:integer", '`status` is "dead", and must be a whole number.'),
        ("kn:status; sh:nodeKind sh:IRI", '`status` is "dead", and must be a link to a node.'),
        ("result:n; sh:minInclusive 3", "`results.n` is 2, and must be at least 3."),
        ("result:n; sh:lessThan result:m", "`results.n` is 2, and must be less than results.m."),
        ("kn:tests; sh:class kn:idea", "`tests` is b, and must be a node of type idea."),
        ("kn:tests; sh:node [sh:class kn:idea]", "`tests` does not fit the shape under sh:node."),
        ("kn:tests; sh:or ([sh:class kn:a] [sh:class kn:b])", "`tests` is b, and must fit one of"),
        ("[sh:inversePath kn:tests]; sh:minCount 1", "`^kn:tests` is missing."),
        ('kn:by; sh:minCount 1; sh:message "Say who."', "Say who. (sh:minCount on kn:by)"),
    ],
)
def test_each_constraint_has_its_words(constraint, said):
    shapes = Shapes(f"[] sh:targetClass kn:tally; sh:property [sh:path {constraint}] .", PREFIXES)
    ((*_, message),) = shapes.failures(NODE, ["<urn:node/a>"])
    assert message.startswith(said)


def test_a_neighbour_s_older_failure_stays_older_when_its_values_change(office):
    nora = office.by("nora")
    nora.commit("t", type="tally", partition="north")
    nora.commit("a", type="idea", partition="north", links={"prov:used": "t"})
    office.write(
        "shapes.ttl",
        "[] sh:targetClass kn:tally;"
        " sh:property [sh:path [sh:inversePath prov:used]; sh:class kn:finding] .",
    )
    office.enact("shapes: shapes.ttl")
    nora.commit("b", type="idea", partition="north", links={"prov:used": "t"})
    with office.denied("is a, b, and must be a node of type finding"):
        nora.update("t", tags="x")


def test_either_release_audits_what_the_other_refused_by_a_shape(office, release):
    office.write(
        "shapes.ttl",
        "[] sh:targetClass kn:tally; sh:closed true; sh:not [sh:class kn:tally];"
        " sh:property [sh:path :by; sh:minCount 1], [sh:path :by; sh:minCount 2],"
        " [sh:path :tag; sh:qualifiedValueShape [sh:minLength 3]; sh:qualifiedMinCount 1],"
        " [sh:path :tag; sh:minLength 2; sh:severity sh:Warning] .",
    )
    office.enact("shapes: shapes.ttl")
    write = ("commit", "t", "--type", "tally", "--partition", "north", "--tag", "x")
    old, new = release.cli(office, "nora", *write), office.cli_by("nora", *write)
    assert old.err.count("[shapes]") == new.err.count("[shapes]") > 3
    assert "`by` is missing. `by` needs at least 2 values." in new.err
    assert "The node must not fit the shape under sh:not." in new.err
    assert (office.is_sound(), release.accepts(office)) == (True, True)
