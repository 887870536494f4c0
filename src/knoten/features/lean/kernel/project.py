"""A Lake project, which Lean can be asked about once it is built."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from knoten.features.claims.history.registry import parse_toml
from knoten.features.lean.kernel.judging import standard_axioms
from knoten.features.lean.kernel.programs import LeanFailed, failure, run
from knoten.text.files import decode, decode_any_size

_QUERY = Path(__file__).with_name("Query.lean")
_OUT_OF_DATE = 3  # the exit code of `lake build --no-build`
_LIBRARY = re.compile(r"(?m)^\s*(@\[[^\]]*default_target[^\]]*\]\s*)?lean_lib\s+[«\"]?([\w.]+)")


class StaleBuild(LeanFailed):
    """The sources have changed since the project was built, or it never was."""


class _Library(NamedTuple):
    root: str
    """Its root module, such as `Sums` for Sums.lean."""
    is_default: bool
    folder: str = "."


class Project:
    """A folder with a lakefile. `CKC_LAKE` names the program to run in place of `lake`."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).resolve()
        if not self.folder.is_dir():
            raise LeanFailed(f"no folder {folder}")
        self._lake = find_program(os.environ.get("CKC_LAKE") or "lake")

    @property
    def can_be_asked(self) -> bool:
        return self._lake is not None and self._lakefile is not None

    def ask(self, names: Sequence[str] | None) -> str:
        """Query.lean's answer: all dependencies, and the axioms of `names`, or for None of all."""
        self.refuse_stale_build()
        request = {
            "imports": self._imports(),
            "libraries": [library.root for library in self._libraries()],
            "standard": standard_axioms(),
            "names": names,
        }
        words = [self._program(), "env", "lean", "--run", str(_QUERY)]
        done = run(words, self.folder, json.dumps(request, ensure_ascii=False) + "\n")
        if done.returncode:
            raise failure(f"Lean could not load {self.folder}", done)
        rows = decode_any_size(done.stdout).split("\n")
        return "".join(f"{row}\n" for row in sorted(rows) if row)

    def refuse_stale_build(self) -> None:
        """Lean reads whatever was built last, and would vouch for proofs that have changed."""
        targets = [f"+{module}" for module in self._imports()]
        done = run([self._program(), "build", "--no-build", *targets], self.folder)
        if done.returncode == _OUT_OF_DATE:
            hint = f"Build it first: (cd {shlex.quote(str(self.folder))} && lake build)"
            raise StaleBuild("the build is stale, so Lean would answer for older proofs", hint=hint)
        if done.returncode:
            raise failure(f"Lake could not check the build of {self.folder}", done)

    def _program(self) -> str:
        if self._lake is None:
            hint = "Install Lean, name the program in CKC_LAKE, or give saved output."
            raise LeanFailed(f"cannot find {os.environ.get('CKC_LAKE') or 'lake'}", hint=hint)
        return self._lake

    @property
    def _lakefile(self) -> Path | None:
        files = (self.folder / "lakefile.lean", self.folder / "lakefile.toml")
        return next((file for file in files if file.is_file()), None)

    def _imports(self) -> list[str]:
        """The root modules of the libraries that `lake build` builds, or failing that of all."""
        libraries = [
            library
            for library in self._libraries()
            if (self.folder / library.folder / f"{library.root.replace('.', '/')}.lean").is_file()
        ]
        if not libraries:
            hint = "A library NAME needs a file NAME.lean that imports its modules."
            raise LeanFailed(f"found no library to import in {self.folder}", hint=hint)
        defaults = [library for library in libraries if library.is_default]
        return list(dict.fromkeys(library.root for library in defaults or libraries))

    def _libraries(self) -> list[_Library]:
        """Those that the lakefile declares, and each X.lean that has a folder X beside it."""
        if self._lakefile is None:
            raise LeanFailed(f"no lakefile.toml or lakefile.lean in {self.folder}")
        files = sorted(self.folder.glob("*.lean"))
        beside = [_Library(file.stem, False) for file in files if file.with_suffix("").is_dir()]
        return [*_declared_libraries(self._lakefile), *beside]


def find_program(name: str) -> str | None:
    """A program's absolute path, which stays right when it is run in the project's folder."""
    found = shutil.which(name)
    return os.path.abspath(found) if found else None


def _declared_libraries(lakefile: Path) -> list[_Library]:
    data = lakefile.read_bytes()
    if lakefile.suffix == ".lean":
        return [_Library(name, bool(mark)) for mark, name in _LIBRARY.findall(decode(data))]
    package = parse_toml(data, str(lakefile))
    try:
        return [
            _Library(
                str(root),
                library["name"] in package.get("defaultTargets", ()),
                os.path.join(package.get("srcDir", "."), library.get("srcDir", ".")),
            )
            for library in package.get("lean_lib", ())
            for root in library.get("roots", [library["name"]])
        ]
    except (AttributeError, KeyError, TypeError):
        raise LeanFailed("cannot read its [[lean_lib]] tables", path=str(lakefile)) from None
