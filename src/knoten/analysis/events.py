"""What the difference between two versions of a node, or of the rules, means."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from knoten.analysis.doubt import withdrawn_by
from knoten.analysis.heirs import lost_post_mortem, with_true_heirs
from knoten.analysis.versions import Versions, merges, renames
from knoten.model.config import CONFIG_FILE
from knoten.model.node import CHECK, KILL_IF, OWN_KEY, Node
from knoten.model.records import Hold, describe_amendment, entries_beyond, rewritten_results
from knoten.model.vocabulary import Vocabulary
from knoten.text.markdown import fold_heading, one_line
from knoten.text.values import Value, as_text, is_missing, same

RECORDED, REWRITTEN, DELETED = "result recorded", "result rewritten", "deleted"
RULE_CHANGED, CHECK_CHANGED = "rule changed", "check changed"
REVIVED, POST_MORTEM_REMOVED = "revived", "post-mortem removed"
UNLINKED, SETTINGS_CHANGED = "unlinked", "settings changed"

_EXCERPT = 80
_TOLD_APART = {"id", "status", "cause", "created", "updated", "links", "results", OWN_KEY}
_TOLD_APART |= {CHECK, KILL_IF}


class Deed(NamedTuple):
    node: str
    event: str
    detail: str = ""
    subject: str = ""
    """The result or rule that it is about."""


def node_deeds(pairs: Sequence[Versions], words: Vocabulary) -> list[Deed]:
    """What one change did to these nodes."""
    pairs = with_true_heirs(pairs, words)
    renamed, merged = renames(pairs), merges(pairs)
    superseders = {
        to: new.id for _, new in pairs if new for to in new.targets(words.rel.supersedes)
    }
    deeds: list[Deed] = []
    for old, new in pairs:
        if new is None:
            deeds += [Deed(old.id, DELETED, old.title)] if old else []
            continue
        if old and old.id in merged:
            deeds.append(Deed(new.id, "merged from", old.id))
            deeds += [Deed(new.id, *deed) for deed in _results(old, new) if deed[0] == REWRITTEN]
            continue
        told = [
            *_identity(old, new, words),
            *_results(old, new),
            *(_prose(old, new) if old else ()),
            *_links(old, new, renamed, words),
            *_status(old, new, superseders.get(new.id, ""), words),
            *_records(old, new),
        ]
        if old and lost_post_mortem(old, new, words):
            told.append((POST_MORTEM_REMOVED, old.says(words.heading.death, _EXCERPT) or ""))
        deeds += [Deed(new.id, *deed) for deed in told]
        retracted = withdrawn_by(new, words) - {renamed.get(k, k) for k in withdrawn_by(old, words)}
        deeds += [Deed(target, "retracted by", new.id) for target in sorted(retracted)]
    return deeds


def rule_changes(old: Value, new: Value) -> dict[str, str]:
    """From the settings of two versions of `graph.yaml`: each rule added, removed or edited."""
    earlier, later = rules_by_id(old), rules_by_id(new)
    return {
        key: "added" if key not in earlier else "removed" if key not in later else "edited"
        for key in earlier | later
        if not same(earlier.get(key), later.get(key))
    }


def setting_changes(old: Value, new: Value) -> list[str]:
    earlier, later = (side if isinstance(side, dict) else {} for side in (old, new))
    return [k for k in earlier | later if k != "rules" and not same(earlier.get(k), later.get(k))]


def config_deeds(old: Value, new: Value) -> list[Deed]:
    if old is None:
        return [Deed(CONFIG_FILE, "started")] if new is not None else []
    changes = rule_changes(old, new).items()
    deeds = [Deed(CONFIG_FILE, RULE_CHANGED, f"{key} {how}", key) for key, how in changes]
    if keys := setting_changes(old, new):
        deeds.append(Deed(CONFIG_FILE, SETTINGS_CHANGED, ", ".join(keys)))
    return deeds


def rules_by_id(settings: Value) -> dict[str, Value]:
    """For each id, the list of the rules that have it."""
    listed = settings.get("rules") if isinstance(settings, dict) else None
    found: dict[str, list[Value]] = {}
    for rule in listed if isinstance(listed, list) else ():
        if isinstance(rule, dict):
            found.setdefault(as_text(rule.get("id")).strip(), []).append(rule)
    return dict(found)


def _identity(old: Node | None, new: Node, words: Vocabulary) -> Iterator[tuple[str, ...]]:
    if old is None:
        yield "filed" if new.status in ("", *words.outcomes) else "opened", new.title
    elif old.id != new.id:
        yield "renamed from", old.id
    elif old.path != new.path:
        yield "moved to", new.path or ""


def _results(old: Node | None, new: Node) -> Iterator[tuple[str, ...]]:
    for name, value in new.results.items():
        if not is_missing(value) and is_missing(old.results.get(name) if old else None):
            yield RECORDED, f"{name}={_brief(value)}", name
    for name in rewritten_results(old, new) if old else ():
        was, now = (_brief(side.results.get(name)) or "nothing" for side in (old or new, new))
        yield REWRITTEN, f"{name}: {was} → {now}", name


def _prose(old: Node, new: Node) -> Iterator[tuple[str, ...]]:
    if old.title != new.title:
        yield "titled", new.title
    for key in (CHECK, KILL_IF):
        was, now = (as_text(side.fields.get(key)) or "nothing" for side in (old, new))
        if was != now:
            yield CHECK_CHANGED, f"{key}: {was} → {now}", key
    known = {(fold_heading(each.heading), each.text(old.body)) for each in old.document.sections}
    written = [
        section.heading
        for section in new.document.sections
        if section.level <= 2
        and (fold_heading(section.heading), section.text(new.body)) not in known
    ]
    fields = [
        key
        for key in old.fields | new.fields
        if key not in _TOLD_APART and not same(old.fields.get(key), new.fields.get(key))
    ]
    if not written and old.body.replace(old.title, new.title, 1).split() != new.body.split():
        written = ["the text"]
    if written or fields:
        yield "edited", ", ".join([*written, *fields])


def _links(
    old: Node | None, new: Node, renamed: dict[str, str], words: Vocabulary
) -> Iterator[tuple[str, ...]]:
    earlier, later = _link_texts(old, renamed), _link_texts(new, renamed)
    dying = new.status == words.status.dead and (old is None or old.status != new.status)
    for (rel, to), text in later.items():
        if earlier.get((rel, to)) == text or (dying and rel == words.rel.killed):
            continue
        yield ("survived", to) if rel == words.rel.survived else ("linked", text)
    yield from ((UNLINKED, text) for link, text in earlier.items() if link not in later)


def _link_texts(node: Node | None, renamed: dict[str, str]) -> dict[tuple[str, str], str]:
    texts = {}
    for raw, (_, rel, to) in zip(node.listed("links"), node.links, strict=True) if node else ():
        assert isinstance(raw, dict)
        to = renamed.get(to, to)
        more = {key: value for key, value in raw.items() if key not in ("rel", "to")}
        texts[rel, to] = f"{rel} {to} {as_text(more)}" if more else f"{rel} {to}"
    return texts


def _status(
    old: Node | None, new: Node, superseder: str, words: Vocabulary
) -> Iterator[tuple[str, ...]]:
    status, cause = words.status, as_text(new.fields.get("cause"))
    if new.status == (old.status if old else status.open) or not (old or new.status):
        return
    if new.status == status.dead and (gates := ", ".join(new.targets(words.rel.killed))):
        yield "killed by", f"{gates} ({cause})" if cause else gates
    elif new.status in words.falls:
        yield "died" if new.status == status.dead else "retracted", cause
    elif new.status == status.superseded:
        yield "superseded by" if superseder else "superseded", superseder
    elif old and old.status in (*words.falls, status.superseded):
        yield REVIVED, f"now {new.status}"
    elif old or new.status in (status.alive, *words.outcomes):
        yield "marked", new.status or "with no status"


def _records(old: Node | None, new: Node) -> Iterator[tuple[str, ...]]:
    for entry in entries_beyond(new, old):
        yield "amended", describe_amendment(entry, _EXCERPT)
    earlier, later = old.mapping(OWN_KEY) if old else {}, new.mapping(OWN_KEY)
    if (hold := Hold.of(later)) != Hold.of(earlier):
        yield ("taken by", f"{hold.by} until {hold.until}") if hold else ("released",)
    known, excused = earlier.get("despite"), later.get("despite")
    for fallen in excused if isinstance(excused, dict) else ():
        if not isinstance(known, dict) or fallen not in known:
            yield "stands despite", fallen


def _brief(value: Value) -> str:
    return one_line(as_text(value), _EXCERPT)
