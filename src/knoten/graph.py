"""The library's front door."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from knoten.daily import (
    affected,
    attach,
    check,
    commit,
    frontier,
    gates,
    hook,
    idea,
    index,
    init,
    metric,
    new,
    path,
    query,
    rename,
    schema,
    show,
    update,
    validate,
)
from knoten.engine.workspace import Clock, Workspace, local_time
from knoten.features.agents import skill
from knoten.features.claims import build, effective, lint, status
from knoten.features.entities import change, create, link, merge, proposals, read, search, walk
from knoten.features.entities.query import query as pattern_query
from knoten.features.exports import export
from knoten.features.governance.commands import (
    audit,
    evidence,
    principals,
    replay,
    restore,
    rulings,
    seal,
    verdicts,
)
from knoten.features.imports import import_file
from knoten.features.mounts import bundle
from knoten.features.overlays import overlay, promote
from knoten.features.page import viz
from knoten.features.past import diff, log
from knoten.features.queries import match, sparql
from knoten.features.requests.offer import Offer
from knoten.features.requests.runner import run_request
from knoten.features.runs import rerun, run
from knoten.features.team import merge_file, sync, take


class Verbs:
    """khive's verbs for entities and notes. They answer with plain lists and dictionaries."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def verbs(self, *, pack: str | None = None, category: str | None = None) -> dict[str, Any]:
        """Every verb of the request language, with its arguments."""
        return OFFER.listing(pack, category)

    create = create.create
    get = read.get
    list = read.list_
    stats = read.stats
    update = change.update
    delete = change.delete
    restore = change.restore
    merge = merge.merge
    resolve = search.resolve
    search = search.search
    link = link.link
    neighbors = walk.neighbors
    traverse = walk.traverse
    context = walk.context
    propose = proposals.propose
    review = proposals.review
    withdraw = proposals.withdraw
    query = pattern_query
    whoami = read.whoami


class Govern:
    """Who may record what. Its writes are signed with the graph's `key`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    init = principals.init
    grant = principals.grant
    revoke = principals.revoke
    delegate = principals.delegate
    approve = rulings.approve
    reject = rulings.reject
    status = verdicts.status
    verdicts = verdicts.verdicts
    retry = rulings.retry
    seal = seal.seal
    restore = restore.restore
    evidence = evidence.evidence
    acknowledge = audit.acknowledge
    audit = audit.audit
    replay = replay.replay


class Graph:
    """A research graph on disk. Each command is a method, and each call sees the files as they are.

    `path` is the graph's folder or any place from which the command line would find it. `clock`
    dates the changes that `actor` makes. `fixture` is a file of commit messages to read instead,
    and `claims` a registry to use in place of the history's own `claims.toml`. `key` is the
    path of the private SSH key that signs in a governed graph, and new nodes go into `partition`.
    With `semantic`, search goes by meaning as well as by words.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        actor: str | None = None,
        clock: Clock = local_time,
        fixture: str | os.PathLike[str] | None = None,
        claims: str | os.PathLike[str] | None = None,
        key: str | os.PathLike[str] | None = None,
        partition: str | None = None,
        semantic: bool | None = None,
    ) -> None:
        self._workspace = Workspace(
            path,
            actor=actor,
            clock=clock,
            fixture=fixture,
            claims=claims,
            key=key,
            partition=partition,
            semantic=semantic,
        )
        self.govern = Govern(self._workspace)
        self.kg = Verbs(self._workspace)

    def __repr__(self) -> str:
        return f"Graph({self._workspace.root!r})"

    @property
    def root(self) -> Path:
        return Path(self._workspace.root)

    def request(self, ops: str, *, atomic: bool = False) -> dict[str, Any]:
        """Run calls in the request language. With `atomic`, all of them land or none."""
        return run_request(self._workspace, OFFER, ops, atomic=atomic)

    frontier = frontier.frontier
    index = index.index
    query = query.query
    show = show.show
    gates = gates.gates
    check = check.check
    path = path.path
    metric = metric.metric
    validate = validate.validate
    affected = affected.affected
    effective = effective.effective
    status = status.status
    build = build.build
    log = log.log
    diff = diff.diff
    match = match.match
    sparql = sparql.sparql
    viz = viz.viz
    export = export.export
    bundle = bundle.bundle

    new = new.new
    idea = idea.idea
    commit = commit.commit
    update = update.update
    detach = attach.detach
    attach = attach.attach
    rename = rename.rename
    hide = overlay.hide
    discard = overlay.discard
    promote = promote.promote
    hook = hook.hook
    sync = sync.sync
    take = take.take
    run = run.run
    rerun = rerun.rerun
    import_file = import_file.import_file

    init = staticmethod(init.init)
    lint = staticmethod(lint.lint)
    merge_file = staticmethod(merge_file.merge_file)
    skill = staticmethod(skill.skill)
    schema = staticmethod(schema.schema)


OFFER = Offer(Verbs, Graph, Govern)
