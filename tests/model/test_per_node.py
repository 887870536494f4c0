"""Values that are stored for each node, and which nodes they spare a second look."""

import shutil

import pytest

from knoten.model.snapshot import Filter
from tests.runs_by_hand import ask


def titles(lab, **stamps):
    """The title of each finding that is alive, and the nodes that had to be read for that."""
    looked_at = []

    def title(node):
        looked_at.append(node.id)
        return (node.title,) if node.status == "alive" else None

    findings = Filter(types=["finding"])
    found = ask(lab, lambda snapshot: snapshot.per_node("titles", findings, title, stamps))
    return list(found.items()), looked_at


def test_only_what_changed_is_computed_again(lab):
    lab.node("b")
    lab.node("c", status="open")
    lab.node("d", type="idea")
    assert titles(lab) == ([("b", ["About b"])], ["b", "c"])
    assert titles(lab) == ([("b", ["About b"])], [])
    lab.node("a")
    assert titles(lab) == ([("a", ["About a"]), ("b", ["About b"])], ["a"])
    lab.node("a", status="open")
    (lab.root / "nodes/b.md").unlink()
    assert titles(lab) == ([], ["a"])


def test_a_stamp_that_comes_changes_or_goes_is_a_change(lab):
    lab.node("a")
    lab.node("b", status="open")
    titles(lab)
    stamps = [{"b": "1"}, {"b": "1"}, {"b": "2", "a": ""}, {"b": "2"}, {"b": "2", "absent": "1"}]
    assert [titles(lab, **each)[1] for each in stamps] == [["b"], [], ["a", "b"], ["a"], []]


def test_a_new_config_voids_every_value(lab):
    lab.node("a")
    titles(lab)
    lab.config("name: lab\ntags: [new]\n")
    assert titles(lab) == ([("a", ["About a"])], ["a"])


def link_in_its_place(file):
    file.unlink()
    file.symlink_to("elsewhere")


LOSSES = {
    "file": lambda file: file.unlink(),
    "folder": lambda file: shutil.rmtree(file.parent),
    "all folders": lambda file: shutil.rmtree(file.parents[1]),
    "link": link_in_its_place,
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_node_is_suspected_of_lacking_an_attachment_once_it_does(lab, settled, loss):
    def suspects():
        return set(ask(lab, lambda snapshot: snapshot.may_lack_attachments()))

    lab.node("plain")
    lab.node("a", attachments="[plot.png]")
    lab.node("malformed", attachments="7")
    file = lab.write("attachments/a/plot.png", "x")
    assert suspects() == {"malformed"}
    LOSSES[loss](file)
    assert suspects() == {"a", "malformed"}


@pytest.mark.parametrize("loss", LOSSES)
def test_the_index_is_suspected_of_lacking_an_attachment_once_it_does(lab, loss):
    def missing():
        lab.git("add", "--all")
        found = lab.graph.validate(staged=True).violations
        return [each.node for each in found if each.rule == "missing-attachment"]

    for node in ("a", "b"):
        lab.node(node, attachments="[plot.png]")
        file = lab.write(f"attachments/{node}/plot.png", "x")
    lab.save()
    assert missing() == []
    LOSSES[loss](file)
    assert missing() == (["a", "b"] if loss == "all folders" else ["b"])
