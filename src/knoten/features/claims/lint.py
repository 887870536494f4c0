"""Checking the messages of knowledge commits."""

from __future__ import annotations

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path

from knoten import registry
from knoten.engine.arguments import Words, several
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.engine.workspace import Workspace
from knoten.errors import InvalidInput, NotFound, storage_errors
from knoten.features.claims.ckc import Dialect, Statement
from knoten.features.claims.history.log import Commit, read_log
from knoten.features.claims.history.registry import parse_toml
from knoten.features.claims.lint_ids import KnownClaims
from knoten.features.claims.lint_message import Finding, Policy, allowed_types, check_message
from knoten.features.claims.source import PACK, SETTING, history_of
from knoten.resources import resource
from knoten.store.git.messages import as_recorded
from knoten.store.git.repository import Repository
from knoten.text.files import decode
from knoten.text.values import comma_list
from knoten.text.yaml_read import read_yaml

_SETTINGS = ".ckc.toml"


@dataclass
class Linted(Result):
    valid: bool
    messages: int
    errors: list[Finding]
    warnings: list[Finding]
    types: list[str]
    """The types that were allowed."""


def lint(
    message: str | None = None,
    *,
    range: str | None = None,
    types: Words = (),
    profiles: Words = (),
    scopes: Words = (),
    force_scope: bool = False,
    strict: bool = False,
    folder: str | os.PathLike[str] = ".",
) -> Linted:
    """Check one commit message, or those of a `range` such as `main..HEAD`. It needs no graph.

    `types` replaces the allowed types. Under `strict`, warnings fail too.
    """
    with storage_errors():
        here = Path(folder).resolve()
        repository = Repository.around(str(here))
        dialect = _dialect()
        active = _profiles(several(profiles), here, repository, dialect)
        allowed = [kind.lower() for kind in several(types)] or allowed_types(dialect, active)
        policy = Policy(allowed, active, several(scopes), force_scope, strict)
        commits = (
            []
            if message is None
            else [Commit(None, "", None, None, as_recorded(message, repository))]
        )
        if range is not None:
            if repository is None:
                raise NotFound(f"{here} is not in a git repository")
            commits += read_log(repository, range)
    findings = [list(check_message(commit.text.strip(), dialect, policy)) for commit in commits]
    said = [list(dialect.statements(commit.text)) for commit in commits]
    if repository and any(each.edges or each.status for some in said for each in some):
        with contextlib.suppress(NotFound):  # with no claim yet, no id can be told from a slip
            about_ids = _check_ids.run(Workspace(here), said, dialect, message is not None)
            for found, more in zip(findings, about_ids, strict=True):
                found += more
    for commit, found in zip(commits, findings, strict=True):
        for finding in found:
            finding.commit = commit.hash
    errors = [finding for found in findings for finding in found if not finding.warning]
    warnings = [finding for found in findings for finding in found if finding.warning]
    return Linted(not errors and not (strict and warnings), len(commits), errors, warnings, allowed)


@operation("check_ids")
def _check_ids(
    call: Call, said: list[list[Statement]], dialect: Dialect, first_is_new: bool
) -> list[list[Finding]]:
    snapshot = call.read()
    if SETTING not in snapshot.config.settings:
        snapshot = call.store.without_files()
    history = history_of(call.store, snapshot.config)
    known = KnownClaims(snapshot, dialect, history.registry if history else ())
    findings = [[found for each in some for found in known.check(each)] for some in said]
    findings[0] += [found for each in said[0] if first_is_new for found in known.check_falls(each)]
    return findings


def _dialect() -> Dialect:
    pack = read_yaml(resource(registry.pack_file(PACK))).value
    assert isinstance(pack, dict)
    path = os.environ.get("CKC_VOCAB")
    try:
        own = read_yaml(decode(Path(path).read_bytes())).value if path else {}
        if not isinstance(own, dict) or not own.keys() <= pack.keys():
            raise InvalidInput(f"a vocabulary may have only these keys: {', '.join(pack)}")
        return Dialect(pack | own)
    except (InvalidInput, KeyError, TypeError, AttributeError) as error:
        hint = "CKC_VOCAB names this file. It replaces keys of knoten's packs/ckc.yaml."
        raise InvalidInput(f"not a vocabulary: {error}", path=path, hint=hint) from None


def _profiles(
    given: list[str], here: Path, repository: Repository | None, dialect: Dialect
) -> list[str]:
    """From the flag, else the environment, else the nearest settings. Unknown names drop out."""
    named = comma_list(",".join(given) or os.environ.get("CKC_PROFILES", "").replace(" ", ","))
    for folder in () if named else [here, *here.parents]:
        if (file := folder / _SETTINGS).is_file():
            settings = parse_toml(file.read_bytes(), str(file))
            table = settings.get("ckc")
            inner = table.get("profiles") if isinstance(table, dict) else None
            named = comma_list(inner or settings.get("profiles"))
            break
        if repository and folder == Path(repository.top):
            break
    names = {name.lower() for name in named}
    chosen = [name for name in dialect.profiles if name in names]
    return chosen if chosen and not names & {"both", "all"} else list(dialect.profiles)
