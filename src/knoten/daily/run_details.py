"""What `show` prints of a run: its parameters, its seeds, its reruns and its edit."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from knoten.console.prose import counted, fact, some
from knoten.model.node import OWN_KEY
from knoten.model.run_edits import EDIT, EMPTY, IN_FILE, IN_SECTION, UNKNOWN
from knoten.text.markdown import fenced, one_line
from knoten.text.values import Value, as_text

if TYPE_CHECKING:
    from knoten.daily.show import NodeDetail

_EDIT_LINES = 60
_EDIT_WIDTH = 300
_ADVICE = "--all lists them"


def is_run_detail(key: str, value: Value) -> bool:
    """Whether this record under knoten's own key is shown here. A malformed one is not."""
    if key == "params":
        return isinstance(value, dict)
    if key == "seeds":
        return isinstance(value, list) and all(isinstance(entry, dict) for entry in value)
    return key == EDIT[1] and value in (IN_SECTION, IN_FILE, EMPTY, UNKNOWN)


def run_detail_lines(node: NodeDetail, limit: int | None) -> Iterator[str]:
    yield from _parameter_lines(node, limit)
    yield from _seed_lines(_own(node, "seeds"), limit)
    reruns = (node.run.reruns if node.run else None) or []
    if len(reruns) > 1:  # the run's own line has a single one
        yield from fact("reruns gave", _some(list(map(as_text, reruns)), limit))
    if node.edit == "":
        yield from fact("edit", "none")
    elif node.edit is None and _own(node, EDIT[1]):
        yield from fact("edit", "unknown")


def body_with_edit(node: NodeDetail, limit: int | None) -> str:
    """A node's body with its edit in it once, wherever that is stored. A limit cuts it short."""
    if not node.edit:
        return node.body
    if _own(node, EDIT[1]) == IN_SECTION:
        return node.body.replace(node.edit, _shortened(node.edit, limit) + "\n", 1)
    lines = node.edit.split("\n")
    edit = "\n".join(line for line in lines if not line.startswith(("diff --git ", "index ")))
    return f"{node.body}\n\n## Edit\n\n{fenced(_shortened(edit, limit), 'diff')}".lstrip("\n")


def _shortened(edit: str, limit: int | None) -> str:
    lines = edit.replace("\r\n", "\n").removesuffix("\n").split("\n")
    if limit is None:
        return "\n".join(lines)
    shown = [_cut(line) for line in lines[:_EDIT_LINES]]
    if len(lines) > _EDIT_LINES:
        shown.append(f"… and {counted(len(lines) - _EDIT_LINES, 'more line')}; {_ADVICE}")
    return "\n".join(shown)


def _cut(line: str) -> str:
    return line if len(line) <= _EDIT_WIDTH else f"{line[:_EDIT_WIDTH]}… (--all has the rest)"


def _own(node: NodeDetail, key: str) -> Value:
    """A well-formed record under knoten's own key, or None."""
    records = node.frontmatter.get(OWN_KEY)
    value = records.get(key) if isinstance(records, dict) else None
    return value if is_run_detail(key, value) else None


def _parameter_lines(node: NodeDetail, limit: int | None) -> list[str]:
    params = node.run.params if node.run else _own(node, "params")
    if not isinstance(params, dict):
        return []
    text = _some([one_line(f"{name}={as_text(value)}") for name, value in params.items()], limit)
    if node.run and node.run.params_from_title:
        text += "  (read from its title)"
    return fact("parameters", text)


def _seed_lines(seeds: Value, limit: int | None) -> Iterator[str]:
    if not isinstance(seeds, list):
        return
    for entry in seeds[:limit]:
        assert isinstance(entry, dict)
        rest = {key: value for key, value in entry.items() if key not in ("seed", "results")}
        parts = [as_text(entry.get("results")), as_text(rest or None)]
        text = ", ".join(part.removeprefix("{").removesuffix("}") for part in parts if part)
        yield from fact(one_line(f"seed {as_text(entry.get('seed'))}"), one_line(text) or "nothing")
    if limit and len(seeds) > limit:
        yield f"  … and {counted(len(seeds) - limit, 'more seed')}; {_ADVICE}"


def _some(words: list[str], limit: int | None) -> str:
    text = some(words, limit)
    return f"{text} ({_ADVICE})" if limit and len(words) > limit else text
