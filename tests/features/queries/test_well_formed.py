"""Whatever a node holds, each format is one that its readers accept."""

import json
import shutil
import subprocess
import urllib.error
import urllib.request
from datetime import datetime
from urllib.parse import urlencode
from xml.etree import ElementTree

import networkx
import pyoxigraph
import pytest
import rdflib
import rdflib.compare

from knoten.features.queries.rdf.mapping import literal
from tests.lab import serving

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # rdflib's, about itself

RDF_XML = "application/rdf+xml"
EVERYTHING = "CONSTRUCT WHERE { ?s ?p ?o }"


@pytest.fixture
def ask(lab):
    with serving(lab) as address:

        def get(query, accept):
            url = f"{address.rstrip('/')}/sparql?{urlencode({'query': query})}"
            headers = {"Accept": accept, "Authorization": "Bearer secret"}
            try:
                response = urllib.request.urlopen(urllib.request.Request(url, headers=headers))
            except urllib.error.HTTPError as error:
                response = error
            with response:
                return response.status, response.headers.get_content_type(), response.read()

        yield get


def test_rdf_xml_holds_the_same_triples_as_turtle(lab, ask):
    lab.node("a", type="'3'", results='{"top-5": 1, "acc@k": 0.5, "total_µs": " x\\r\\n<&> ", "a/2b": ""}')  # fmt: skip
    blank = "CONSTRUCT { _:1 a :3 ; :says 'ja'@de ; :of ?s } { ?s :id ?id }"
    for query in (EVERYTHING, blank):
        xml, turtle = (
            rdflib.Graph().parse(data=ask(query, kind)[2], format=kind)
            for kind in (RDF_XML, "text/turtle")
        )
        assert len(xml) > 2 and rdflib.compare.isomorphic(xml, turtle)
    quoted = "CONSTRUCT { ?s :says <<( ?s :is 'x'@ar--rtl )>> } { ?s :id ?id }"
    xml, turtle = (
        list(pyoxigraph.parse(ask(quoted, kind)[2], pyoxigraph.RdfFormat.from_media_type(kind)))
        for kind in (RDF_XML, "text/turtle")
    )
    assert xml == turtle != []


def test_a_predicate_that_rdf_xml_cannot_name_is_refused_or_sent_in_another_format(lab, ask):
    for name in ("acc@1", "5", "m²"):
        lab.node("a", results=f'{{"{name}": 0.5}}')
        status, _, body = ask(EVERYTHING, RDF_XML)
        assert status == 400 and b"no way to write the predicate <urn:knoten:result#" in body
    for others, chosen in [("*/*", "text/turtle"), ("application/ld+json", "application/ld+json")]:
        status, kind, body = ask(EVERYTHING, f"{RDF_XML}, {others};q=0.5")
        assert (status, kind) == (200, chosen)
        assert rdflib.Literal(0.5) in rdflib.Graph().parse(data=body, format=kind).objects()


def test_control_characters_leave_xml_answers_well_formed(lab, ask):
    lab.node("a", note='"x\\e[0m\\ry"')
    for query in ("SELECT ?o { ?s :note ?o }", "CONSTRUCT WHERE { ?s :note ?o }"):
        text = "".join(ElementTree.fromstring(ask(query, "application/xml")[2]).itertext())
        assert text == "x\ufffd[0m\ry"


@pytest.mark.parametrize(
    "time", ["+0100", "+01", "-0330", ",5Z", ".25+0100", "+01:00:30", "+15:00", "+01:00", "Z"]
)
def test_every_spelling_of_a_time_is_an_xsd_date_time(lab, time):
    written = f"2026-01-02T10:00:00{time}"
    lab.node("a", created=f"'{written}'", valid_from=f"'{written}'")
    known = "SELECT ?t { ?a :createdAt|:valid_from ?t FILTER(?t > '2026-01-01T00:00:00Z'^^xsd:dateTime) }"
    found = [datetime.fromisoformat(row["t"]) for row in lab.graph.sparql(known).rows]
    assert set(found) == {datetime.fromisoformat(written)}


def test_an_audit_can_still_see_a_time_as_the_first_release_did():
    time = "2026-01-02T10:00:00+0100"
    assert literal(time, "valid_to", former=True).startswith(f'"{time}"^^')


def test_a_time_beyond_the_calendar_stays_text(lab):
    lab.node("a", valid_from="'0001-01-01T00:00:00+23:00'")
    assert '"0001-01-01T00:00:00+23:00" .' in lab.graph.export("ntriples").text


def test_graphml_keeps_a_carriage_return(lab):
    lab.node("a", results='{log: "1%\\r2%"}')
    assert networkx.parse_graphml(lab.graph.export("graphml").text).nodes["a"]["results.log"] == "1%\r2%"  # fmt: skip


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
@pytest.mark.parametrize("odd", ["\x00", "\x07", "\ufffe"])
def test_graphviz_draws_control_characters_in_any_place(lab, odd):
    word = json.dumps(f"x{odd}")
    lab.config(f"name: {word}\n")
    lab.node("a", f"{word}=a", type=word)
    text = lab.graph.export("dot").text
    drawn = subprocess.run(["dot", "-Tsvg"], input=text.encode(), capture_output=True, check=True)
    assert "x\ufffd" in ElementTree.fromstring(drawn.stdout).itertext()
