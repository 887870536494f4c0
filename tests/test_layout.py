"""The core is a whole product without the features, and the table is the only list of them."""

import ast
import inspect
import re
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

import knoten
from knoten import extensions, registry
from knoten.engine.operation import Runnable
from knoten.store.cache.folders import _FILLS_NO_CACHE
from tests import stub
from tests.lab import REPOSITORY, run

SOURCE = Path(knoten.__file__).parent
EMPTY_TABLE = "FEATURES = ()\n"
# Verdicts and events store these, so none may ever be renamed.
STORED_NAMES = """
    acknowledge approve attach commit create delegate delete detach grant hide idea import_file init
    link merge new promote propose reject rejudge rename rerun restore retry review revoke run seal sync take track
    update withdraw
"""


def imported_by(lab, *arguments):
    script = (
        "import sys\n"
        "from knoten.cli.main import main\n"
        "assert main(sys.argv[1:]) == 0\n"
        "print(*sys.modules, file=sys.stderr)"
    )
    ran = lab.run(sys.executable, "-c", script, *arguments)
    assert ran.code == 0, ran.err
    return set(ran.err.split())


def test_the_core_works_without_any_feature(tmp_path):
    core = tmp_path / "core/knoten"
    shutil.copytree(SOURCE, core, ignore=shutil.ignore_patterns("features", "__pycache__"))
    (core / "features").mkdir()
    (core / "features/__init__.py").write_text(EMPTY_TABLE)

    def said(*words, code=0):
        command = [sys.executable, "-m", "knoten", *words]
        ran = run(*command, cwd=tmp_path, PYTHONPATH=str(core.parent))
        assert ran.code == code, ran.err
        return ran.out + ran.err

    def in_graph(*words, code=0):
        return said("-C", "lab", *words, code=code)

    assert "No such command 'sync'" in said("sync", code=2)
    said("init", "lab")
    in_graph("commit", "warm", "--type=hypothesis", "--status=open", "--title=Warm-up helps")
    in_graph("commit", "long", "--type=idea", "--status=open", "--link=kn:dependsOn=warm")
    assert "Warm-up helps" in in_graph("frontier")
    assert "long" in in_graph("affected", "warm")
    assert "REJECTED" in in_graph("update", "warm", "--status=dead", code=1)
    post_mortem = ["--section=Why it died=Noise.", "--section=What would reopen this=Depth."]
    in_graph("update", "warm", "--status=dead", "--field=cause=no_signal", *post_mortem)
    assert "[✗ DEAD] warm" in in_graph("query", "warm-up")
    assert "Noise." in in_graph("show", "warm")
    assert "all rules pass" in in_graph("validate")


def test_the_manual_s_new_command_is_one_file_and_one_line(example, tmp_path):
    page = (REPOSITORY / "docs/architecture.md").read_text("utf-8")
    copy = shutil.copytree(SOURCE, tmp_path / "copy/knoten")
    (copy / "daily/tags.py").write_text(re.search(r"(?ms)^```python\n(.*?)^```$", page)[1])
    line = re.search(r'(?m)^ *Entry\("tags".*\n', page)[0]
    table = copy / "daily/__init__.py"
    table.write_text(table.read_text("utf-8").replace("entries=(\n", f"entries=(\n{line}"), "utf-8")

    def python(*words):
        return example.run(sys.executable, *words, PYTHONPATH=str(copy.parent))

    expected = Counter(tag for row in example.graph.index(all=True).nodes for tag in row.tags)
    ((tag, count),) = expected.most_common(1)
    assert python("-m", "knoten", "tags", "--json").json["counts"] == expected
    assert python("-m", "knoten", "tags", "--limit", "1").out.split() == [tag, str(count)]
    assert python("-m", "knoten", "request", "knoten.tags(limit=1)").json["status"] == "success"
    script = "from knoten import Graph, TagCounts; print(type(Graph().tags()) is TagCounts)"
    assert python("-c", script).out == "True\n"
    assert python("-m", "knoten", "tags", "--type", "none", "--json").json["counts"] == {}


def test_a_warm_frontier_imports_no_feature(example):
    example.cli("frontier")
    imported = imported_by(example, "frontier")
    assert "knoten.daily.frontier" in imported
    assert [name for name in imported if name.startswith("knoten.features.")] == []


def test_a_script_imports_only_the_operation_that_it_uses(example):
    example.graph.gates()
    script = "import sys; from knoten import Graph; Graph().gates(); print(*sys.modules)"
    imported = set(example.run(sys.executable, "-c", script).out.split())
    assert {
        name for name in imported if name.startswith(("knoten.daily.", "knoten.features."))
    } == {"knoten.daily.gates"}
    assert "click" not in imported


def test_the_core_names_no_feature_even_for_a_type():
    surfaces = {"features", "serve", "cli"}
    core = [
        file for file in SOURCE.rglob("*.py") if file.relative_to(SOURCE).parts[0] not in surfaces
    ]
    named = [
        f"{file.name} imports {node.module}"
        for file in core
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("knoten.features.")
    ]
    assert (len(core) > 50, named) == (True, [])


def test_an_upgrade_of_any_code_that_fills_the_cache_is_noticed():
    fills = r"\.(remember\w*|per_node|record)\(|cache\.db"
    files = [file for file in SOURCE.rglob("*.py") if re.search(fills, file.read_text("utf-8"))]
    unwatched = [file for file in files if _FILLS_NO_CACHE & {*file.relative_to(SOURCE).parts}]
    assert (len(files) > 5, unwatched) == (True, [])


def test_no_folder_is_crowded():
    folders = {file.parent for file in SOURCE.rglob("*.py")}
    assert [str(each) for each in folders if len(list(each.glob("[!_]*.py"))) > 25] == []


def test_each_extension_is_of_the_point_that_the_table_names():
    listed = [(feature, each) for feature in registry.TABLE for each in feature.extensions]
    assert listed
    for feature, extension in listed:
        target = registry.load(feature, extension.target)
        if extension.point[0].isupper():
            assert issubclass(target, getattr(extensions, extension.point))
        else:
            assert callable(target)


def test_the_names_of_writes_stay_as_they_are_stored():
    operations = [each.operation() for each in registry.entries() if each.entry.has_method]
    names = {each.name for each in operations if isinstance(each, Runnable) and each.writes}
    assert set(STORED_NAMES.split()) <= names


def test_a_slip_in_the_name_of_an_argument_is_an_error(lab):
    with pytest.raises(TypeError, match="unexpected keyword argument 'asof'"):
        lab.graph.frontier(asof="HEAD")
    with pytest.raises(TypeError, match="unexpected keyword argument 'titel'"):
        lab.graph.commit("a", type="idea", titel="A")
    assert "id" in inspect.signature(lab.graph.commit).parameters


def test_the_stub_for_type_checkers_is_current():
    assert stub.STUB.read_text("utf-8") == stub.text(), "run `make docs`"


def test_a_type_checker_sees_the_methods_and_their_types(tmp_path):
    (tmp_path / "script.py").write_text(
        "from knoten import Graph\n"
        "reveal_type(Graph().frontier(limit=3))\n"
        "reveal_type(Graph().govern.audit())\n"
        "reveal_type(Graph.init('lab'))\n"
        "Graph().commit('a', titel='A')\n"
    )
    options = ["--cache-dir", REPOSITORY / ".mypy_cache", "--follow-imports=silent"]
    lines = run("mypy", *options, tmp_path / "script.py", cwd=REPOSITORY).out.splitlines()
    expected = [".Frontier", ".Audit", ".Initialised", 'Unexpected keyword argument "titel"']
    assert [word in line for word, line in zip(expected, lines, strict=False)] == [True] * 4, lines
