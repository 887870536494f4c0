"""The pointer: a tracked file at the top of a project that says where its graph is.

It comes with a stranger's code, so all that it names is checked before it is used.
"""

from __future__ import annotations

import json
import os
import re
import tomllib
from pathlib import Path
from typing import NamedTuple

from knoten.errors import InvalidInput, storage_errors
from knoten.model.names import POINTER_FILE
from knoten.store.git.addresses import check_address
from knoten.text.files import decode

_SIZE_LIMIT = 4096
_LONGEST_NAME = 255  # bytes, on the usual file systems
_HEADING = "# Where this project keeps its research memory. `knoten clone` sets it up.\n"
# macOS and Windows take several spellings for `.git`.
_BARRED_NAME = r"(?i)[. ]*|(\.git|git~\d+)[. ]*|.*[\\:].*"


class Pointer(NamedTuple):
    folder: str
    """From the top of the project, with forward slashes."""
    remote: str | None = None
    branch: str | None = None

    def text(self) -> str:
        values = {key: value for key, value in self._asdict().items() if value}
        lines = (f"{key} = {json.dumps(values[key], ensure_ascii=False)}\n" for key in values)
        return _HEADING + "".join(lines)

    def check(self, top: str) -> None:
        """Refuse a pointer that is not safe to follow in the project at `top`."""
        for key, value in self._asdict().items():
            if value is not None and not (isinstance(value, str) and value.isprintable()):
                raise InvalidInput(f"the {key} must be text, without control characters")
        self.root_in(top)
        if self.remote:
            check_address(self.remote)
        if self.branch and re.search(r"^-|\.\.|@\{|[ ~^:?*\[\\]", self.branch):
            raise InvalidInput(f"'{self.branch}' cannot be the name of a branch")

    def root_in(self, top: str) -> str:
        """The graph's folder in the work tree at `top`, whether or not it is there."""
        root = Path(top)
        for name in self.folder.split("/"):
            if re.fullmatch(_BARRED_NAME, name) or len(name.encode()) > _LONGEST_NAME:
                raise InvalidInput(
                    f"the folder must be a plain path inside the project and outside .git, "
                    f"and not '{self.folder}'"
                )
            root /= name
            if os.path.islink(root):
                raise InvalidInput(f"the folder leads through the symbolic link {root}")
            if _is_git_folder(root):
                raise InvalidInput(f"the folder leads into {root}, which holds git's own files")
        return str(root)


def read_pointer(top: str) -> Pointer | None:
    """The checked pointer of the project at `top`, if it has one."""
    file = Path(top, POINTER_FILE)
    if not os.path.lexists(file):
        return None
    try:
        pointer = _parsed(_contents(file))
        pointer.check(top)
    except InvalidInput as error:
        hint = "Mend it, or write it anew from the graph: knoten -C DIR pointer"
        raise InvalidInput(error.message, path=str(file), hint=hint) from None
    return pointer


def _contents(file: Path) -> str:
    if file.is_symlink() or not file.is_file():
        raise InvalidInput("a pointer must be a plain file")
    with storage_errors(), file.open("rb") as opened:
        data = opened.read(_SIZE_LIMIT + 1)
    if len(data) > _SIZE_LIMIT:
        raise InvalidInput("the file is larger than the limit of 4 KiB")
    return decode(data)


def _parsed(text: str) -> Pointer:
    """Keys that it does not know are left to later releases."""
    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"invalid TOML: {error}") from None
    folder = values.get("folder")
    if not isinstance(folder, str):
        raise InvalidInput('a pointer needs a line such as: folder = "memory"')
    folder = folder.removeprefix("./").removesuffix("/")
    return Pointer(folder, values.get("remote"), values.get("branch"))


def _is_git_folder(folder: Path) -> bool:
    """Whether git would take it for a bare repository, and obey the settings in it."""
    has = {name for name in ("HEAD", "objects", "commondir") if os.path.lexists(folder / name)}
    return "HEAD" in has and len(has) > 1
