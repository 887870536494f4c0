"""Taking the diff that a run keeps of its code.

The files of a submodule count as files of the repository around it, changed since the commit that
the base pins.
"""

from __future__ import annotations

import contextlib
import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from knoten.features.runs.repository.code import Code, scratch_index
from knoten.features.runs.repository.pages import is_page
from knoten.features.runs.repository.patches import (
    BULK,
    SECRET,
    UNREADABLE,
    FileChange,
    Patch,
    Tracking,
    files_that_fit,
    fit_patch,
    split_by_file,
)
from knoten.features.runs.repository.secrets import Secrets, holds_private_key, is_secret_file

_HEADER_BYTES = 100  # the least that a diff spends on a new file


def patch_since(code: Code, base: str, secrets: Secrets) -> Patch:
    """The patch from a commit to the files as they are, new text files included."""
    return _without_secrets(base, _changes_since(code, base), secrets)


def patch_between(code: Code, base: str | None, commit: str, secrets: Secrets) -> Patch | None:
    """The patch from `base`, or else from its parent, to a commit. None if there is neither."""
    base = base or code.git.commit_id(f"{commit}^")
    if not base:
        return None
    return _without_secrets(base, _changes_between(code, base, commit), secrets)


def _changes_since(code: Code, base: str) -> list[FileChange]:
    untracked, omitted = _untracked_files(code)
    with scratch_index() as index:
        with contextlib.suppress(FileNotFoundError):
            shutil.copy2(code.git.git_path("index"), index["GIT_INDEX_FILE"])
        if untracked:
            from_stdin = ("--pathspec-from-file=-", "--pathspec-file-nul")
            names = b"\0".join(map(os.fsencode, untracked))
            code.git.run("add", "--intent-to-add", *from_stdin, stdin=names, **index)
        changes = _own_changes(code, "diff-index", [base], untracked, index) + omitted
    old_pins, new_pins = code.pins(base), code.pins()
    for path in sorted(old_pins | new_pins):
        submodule = code.submodule(path)
        start = submodule.base_for(old_pins.get(path)) if submodule else None
        if submodule and start:
            changes += _changes_since(submodule, start)
        elif submodule or old_pins.get(path) != new_pins.get(path):
            changes += _uncompared(code, path)
    return changes


def _changes_between(code: Code, base: str, commit: str) -> list[FileChange]:
    changes = _own_changes(code, "diff-tree", [base, commit], (), {})
    for path, before, after in code.moved_pins(base, commit):
        submodule = code.submodule(path)
        start = submodule.base_for(before) if submodule else None
        if submodule and start and after and submodule.existing([after]):
            changes += _changes_between(submodule, start, after)
        else:
            changes += _uncompared(code, path)
    return changes


def _own_changes(
    code: Code,
    command: str,
    commits: list[str],
    untracked: Collection[str],
    index: Mapping[str, str],
) -> list[FileChange]:
    """The changed files of one repository without its submodules, as a diff command gives them."""
    plain = ("--full-index", "--no-renames", "--no-ext-diff", "--no-textconv")
    prefixes = (f"--src-prefix=a/{code.prefix}", f"--dst-prefix=b/{code.prefix}")
    diff = code.run_git(command, "-p", "--ignore-submodules", *plain, *prefixes, *commits, **index)
    parts = {name.removeprefix(code.prefix): part for name, part in split_by_file(diff).items()}
    secret_files = {path for path in parts if is_secret_file(path)}
    if secret_files:  # a secret file stays one under a new name
        listing = code.run_git(command, "-r", "-M", "-z", "--name-status", *commits, **index)
        secret_files |= {new for old, new in _renames(listing) if old in secret_files}
    changes = []
    for path, part in parts.items():
        if is_page(Path(code.top, path)):
            continue
        tracking = Tracking.EDITED
        if re.match(rb".*\nnew file mode ", part):
            tracking = Tracking.UNTRACKED if path in untracked else Tracking.ADDED
        omitted = None
        if path in secret_files or _shows_private_key(code, part):
            omitted = SECRET
        elif re.search(rb"(?m)^Binary files ", part):
            omitted = BULK
        changes.append(FileChange(code.prefix + path, tracking, part, omitted))
    return changes


def _renames(listing: bytes) -> Iterator[tuple[str, str]]:
    """The old and the new path of each rename, from `--name-status -z`."""
    fields = iter(os.fsdecode(listing).split("\0")[:-1])
    for status in fields:
        path = next(fields)
        if status.startswith("R"):
            yield path, next(fields)


def _shows_private_key(code: Code, part: bytes) -> bool:
    """Whether a file's diff holds a private key, or lines from the middle of one."""
    if holds_private_key(part.decode(errors="replace")):
        return True
    old_blob = re.search(rb"(?m)^index (0*[1-9a-f][0-9a-f]*)\.\.", part)
    if old_blob and re.search(rb"(?m)^[-+ ]\s*[A-Za-z0-9+/=]{40,}\r?$", part):
        old = code.git.run("cat-file", "blob", old_blob[1].decode())
        return holds_private_key(old.decode(errors="replace"))
    return False


def _untracked_files(code: Code) -> tuple[set[str], list[FileChange]]:
    """The new text files that may fit in a diff, and those that are left out of it."""
    sizes, omitted = {}, {}
    for name in code.list_paths("ls-files", "-z", "--others", "--exclude-standard"):
        path = Path(code.top, name)
        try:
            if name.endswith("/"):  # a repository that is no submodule
                if not Path(code.graph).is_relative_to(path):
                    omitted[name.removesuffix("/")] = UNREADABLE
            elif is_secret_file(name):
                omitted[name] = SECRET
            elif path.is_file() and _is_text(path) and not is_page(path):
                sizes[name] = path.lstat().st_size + _HEADER_BYTES
        except OSError:
            omitted[name] = UNREADABLE
    fitting = files_that_fit(sizes, dict.fromkeys(sizes, Tracking.UNTRACKED))
    omitted |= dict.fromkeys(sizes.keys() - fitting, BULK)
    return fitting, [
        FileChange(code.prefix + name, Tracking.UNTRACKED, omitted=reason)
        for name, reason in omitted.items()
    ]


def _is_text(path: Path) -> bool:
    with path.open("rb") as file:
        return b"\0" not in file.read(8000)


def _uncompared(code: Code, submodule: str) -> list[FileChange]:
    """What a patch says of a submodule whose changes cannot be told."""
    if code.is_graph(submodule):
        return []
    return [FileChange(code.prefix + submodule, Tracking.EDITED, omitted=UNREADABLE)]


def _without_secrets(base: str, changes: list[FileChange], secrets: Secrets) -> Patch:
    """A patch without the files whose diff holds a secret. A masked diff would not apply."""
    screened = []
    for change in changes:
        # A name that is no UTF-8 cannot be written into a node.
        name = secrets.mask(os.fsencode(change.name).decode(errors="backslashreplace"))
        omitted = SECRET if secrets.names_in(os.fsdecode(change.data)) else change.omitted
        screened.append(change._replace(name=name, omitted=omitted))
    return fit_patch(base, screened)
