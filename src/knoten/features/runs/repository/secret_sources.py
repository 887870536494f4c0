"""Gathering the variables that may hold secrets: from the environment, files and a command."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence

from knoten.errors import StorageError
from knoten.features.runs.repository.code import Code
from knoten.features.runs.repository.secrets import Secrets, is_secret_file

_LARGEST_FILE = 1024 * 1024
_IGNORED_ENTRIES = 200  # how far a folder that git ignores is searched, since it may hold data

# NAME=value, as a shell reads it.
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])([A-Z_][A-Z0-9_]*)[ \t]*=[ \t]*(?:"([^"$`\n]*)"|'([^'\n]*)'|([^\s"'$`;&|()]+))"""
)
# A setting in a dotenv, INI, TOML, YAML or JSON file. Unquoted, it runs to the end of the line.
_SETTING = re.compile(
    r"""(?<![\w.-]) (?P<name>[A-Za-z_][\w.-]*+) ["']? [ \t]* [=:] [ \t]*
        (?: "(?P<double>(?:[^"\\]|\\.)*+)" | '(?P<single>[^']*)' | (?P<bare>[^\s"'{\[].*) )""",
    re.VERBOSE,
)
_REFERENCE = re.compile(r"\$(\w+|\{.*\}|\(.*\))")


def find_secrets(
    code: Code | None, folders: Sequence[str] = (), command: str | Sequence[str] = ()
) -> Secrets:
    """The secrets in the environment, in a command, and in files that are secret by name.

    Those files may lie in the code, or directly in one of `folders`. The command may also name
    some, starting from the first folder.
    """
    words = [command] if isinstance(command, str) else list(command)
    variables = sorted(os.environ.items())
    for word in words:
        variables += _assignments(word)
    for path in _secret_files(code, folders, words):
        with contextlib.suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
            text = file.read(_LARGEST_FILE)
            variables += [*_assignments(text), *_settings(text)]
    return Secrets(variables)


def _secret_files(code: Code | None, folders: Sequence[str], words: Iterable[str]) -> list[str]:
    paths = set(_secret_files_of(code)) if code else set()
    for folder in folders:
        with contextlib.suppress(OSError):
            paths.update(_secret_among(os.listdir(folder), folder))
    for word in words:
        names = map(os.path.expanduser, re.split(r"""[\s"'=;&|<>()]+""", word))
        paths.update(_secret_among(names, folders[0]))
    return sorted(filter(os.path.isfile, paths))  # a named pipe would never end


def _secret_files_of(code: Code) -> Iterator[str]:
    """The secret files of a repository and its submodules, whether tracked, new or ignored."""
    others = ("ls-files", "-z", "--others", "--exclude-standard")
    yield from _secret_among(code.list_paths(*others, "--cached"), code.top)
    ignored = code.list_paths(*others, "--ignored", "--directory")
    for folder in [name for name in ignored if name.endswith("/")]:
        ignored.update(itertools.islice(_entries_under(code.top, folder), _IGNORED_ENTRIES))
    yield from _secret_among(ignored, code.top)
    for path in code.pins():
        with contextlib.suppress(StorageError):  # taking the diff reports what git refuses
            submodule = code.submodule(path)
            if submodule:
                yield from _secret_files_of(submodule)


def _entries_under(top: str, folder: str) -> Iterator[str]:
    """The paths from `top` of all that lies in a folder, the shallowest first."""
    folders = [folder]
    for current in folders:  # the list grows on the way
        with contextlib.suppress(OSError), os.scandir(os.path.join(top, current)) as entries:
            for entry in entries:
                yield current + entry.name
                if entry.is_dir(follow_symlinks=False):
                    folders.append(f"{current}{entry.name}/")


def _secret_among(names: Iterable[str], folder: str) -> list[str]:
    return [os.path.join(folder, name) for name in names if is_secret_file(name)]


def _assignments(text: str) -> list[tuple[str, str]]:
    return [(name, "".join(value)) for name, *value in _ASSIGNMENT.findall(text)]


def _settings(text: str) -> Iterator[tuple[str, str]]:
    """Each setting of a file, under a name that a shell variable could have."""
    for found in _SETTING.finditer(text):
        name = re.sub(r"[.-]", "_", found["name"])
        bare = re.split(r"\s#", found["bare"] or "")[0].strip()
        value = found["double"] or found["single"] or bare
        if _REFERENCE.fullmatch(value):
            continue
        yield name, value
        if found["double"]:
            with contextlib.suppress(ValueError):
                yield name, json.loads(f'"{value}"')  # as a program sees it, without the escapes
