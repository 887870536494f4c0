"""Finding the files of the code that differ from what a run recorded."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path

from knoten.features.runs.repository.code import Code, scratch_index
from knoten.features.runs.repository.pages import is_page
from knoten.features.runs.repository.patches import split_by_file
from knoten.features.runs.repository.secrets import is_secret_file


def drifted_files(code: Code, base: str, diff: bytes, left_out: Collection[str]) -> list[str]:
    """The files that are not as `diff` leaves them on top of the commit `base`.

    An untracked file that came later is taken for an output, and does not count.
    """
    return sorted(_drift(code, base, split_by_file(diff), left_out))


def _drift(
    code: Code, base: str, parts: Mapping[str, bytes], left_out: Collection[str]
) -> set[str]:
    old_pins, new_pins = code.pins(base), code.pins()
    submodules = {path: code.submodule(path) for path in old_pins | new_pins}
    # The folder of a former submodule may hold ordinary files.
    current = [path for path in submodules if submodules[path] or path in new_pins]
    folders = tuple(f"{code.prefix}{path}/" for path in current)
    own_diff = b"".join(part for file, part in parts.items() if not file.startswith(folders))
    drifted = _own_drift(code, base, own_diff, left_out, submodules)
    for path in current:
        name, submodule = code.prefix + path, submodules[path]
        if name in left_out or code.is_graph(path):
            continue
        inner_parts = {file: part for file, part in parts.items() if file.startswith(f"{name}/")}
        start = submodule.base_for(old_pins.get(path)) if submodule else None
        if submodule and start:
            drifted |= _drift(submodule, start, inner_parts, left_out)
        elif submodule or inner_parts:
            drifted.add(name)
    return drifted


def _own_drift(
    code: Code, base: str, diff: bytes, left_out: Collection[str], submodules: Collection[str]
) -> set[str]:
    """The same for one repository, without its submodules."""
    git = code.git
    with scratch_index() as index:
        git.run("read-tree", base, stdin=b"", **index)
        if submodules:
            git.run("update-index", "--force-remove", "--", *submodules, stdin=b"", **index)
        if diff:
            depth = f"-p{1 + code.prefix.count('/')}"
            git.run("apply", "--cached", "--whitespace=nowarn", depth, stdin=diff, **index)
        git.run("update-index", "-q", "--refresh", stdin=b"", **index)
        changed = code.list_paths("diff-files", "--name-only", "-z", **index)
        recorded = code.list_paths("ls-files", "-z", **index)
    added = code.list_paths("ls-files", "-z").difference(recorded, submodules)
    changed |= {path for path in added if not code.is_attachment(path)}
    # All that is known of a file that was left out is that it differed from the base.
    omitted = {path for path in recorded | changed if code.prefix + path in left_out}
    return {
        code.prefix + path
        for path in changed ^ omitted
        if not is_secret_file(path) and not is_page(Path(code.top, path))
    }
