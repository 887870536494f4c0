"""The dead ends that bear on an edit: those that cite its runs, or name what it changes."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence

from knoten.analysis.doubt import retracted
from knoten.analysis.loops.edits import EditFacts
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.code import code_lines
from knoten.text.diffs import Block
from knoten.text.settings import is_seed, name_key

_MOST_NEW_NAMES = 8  # an edit that brings more is not about any one of them
_SHORTEST_NAME = 4
_COMPOUND = re.compile(r"(?=.*(?:[^\W_]_[^\W_]|[a-z][A-Z]))[^\W\d]\w*")
_UNITS = {"n", "num", "use", "ratio", "rate", "steps", "epochs", "iters", "frac", "prob", "p"}
_SPELT_OUT = {"lr": "learningrate", "wd": "weightdecay", "bs": "batchsize"}
_VAGUE = {"base", "best", "data", "default", "learning", "loss", "mean", "mode", "model", "name",
          "path", "result", "scale", "score", "size", "start", "step", "test", "time", "total",
          "train", "type", "value", "weight"}  # fmt: skip


def dead_ends(
    snapshot: Snapshot, run_ids: Sequence[str], edit: EditFacts, blocks: Sequence[Block]
) -> list[str]:
    """The dead claims that cite these runs, in the runs' order, and then those that match."""
    if not edit.fingerprint:
        return []
    words = snapshot.config.words
    heads = snapshot.heads(Filter(statuses=words.statuses_meaning(words.status.dead)))
    if not heads:
        return []
    dead = {head.id for head in heads}.difference(retracted(snapshot))
    ranks = {run_id: rank for rank, run_id in enumerate(run_ids)}
    links = sorted(snapshot.links(sources=dead, targets=ranks), key=lambda link: ranks[link.to])
    names = [*(name for name in edit.changes if not is_seed(name)), *_new_names(blocks)]
    phrases = {phrase for name in names for phrase in _phrases(name)}
    phrases -= {name_key(metric) for metric in snapshot.config.metrics}
    named = [head.id for head in heads if head.id in dead and _has_phrase(head.title, phrases)]
    return list(dict.fromkeys([*(link.source for link in links), *named]))


def _new_names(blocks: Sequence[Block]) -> set[str]:
    """The names such as `SiLU` or `label_smoothing` that a small edit brings in."""

    def names(path: str, lines: list[str]) -> set[str]:
        tokens = (token for line in code_lines(path, lines) for token in line.tokens)
        return set(filter(_COMPOUND.fullmatch, tokens))

    added = {name for block in blocks for name in names(block.path, block.added)}
    new = added.difference(*(names(block.path, block.removed) for block in blocks))
    return new if len(new) <= _MOST_NEW_NAMES else set()


def _phrases(name: str) -> Iterator[str]:
    """How a title may spell a name, without spaces: `WARMUP_STEPS` is also just `warmup`."""
    parts = re.findall(r"[^\W_]+", name.casefold())
    whole, subject = "".join(parts), "".join(part for part in parts if part not in _UNITS)
    for phrase in (whole, subject):
        if len(phrase) >= _SHORTEST_NAME and phrase not in _VAGUE:
            yield phrase
    for short, long in _SPELT_OUT.items():
        if short in parts or long in whole:
            yield "".join(long if part == short else part for part in parts)
            yield whole.replace(long, short)


def _has_phrase(title: str, phrases: Collection[str]) -> bool:
    """Whether some neighbouring words of a title make up one of the phrases."""
    words = re.findall(r"[^\W_]+", title.casefold())
    joined = "".join(words)
    return any(
        "".join(words[start:end]) in (phrase, f"{phrase}s")
        for phrase in phrases
        if phrase in joined
        for start in range(len(words))
        for end in range(start + 1, len(words) + 1)
    )
