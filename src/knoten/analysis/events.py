"""What the difference between two versions of a node, or of the rules, means."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from knoten.analysis.doubt import withdrawn_by
from knoten.analysis.successors import lost_post_mortem, with_verified_renames
from knoten.analysis.versions import Versions, changed_keys, links_as_written, merges, renames
from knoten.model.amendments import amendments_missing_from, describe_amendment, rewritten_results
from knoten.model.config import CONFIG_FILE
from knoten.model.holds import Hold
from knoten.model.node import CHECK, KILL_IF, OWN_KEY, Node
from knoten.model.vocabulary import Vocabulary
from knoten.text.markdown import fold_heading, one_line
from knoten.text.values import Value, as_text, is_missing

RECORDED, REWRITTEN, DELETED = "result recorded", "result rewritten", "deleted"
RULE_CHANGED, CHECK_CHANGED = "rule changed", "check changed"
REVIVED, POST_MORTEM_REMOVED = "revived", "post-mortem removed"
UNLINKED, SETTINGS_CHANGED = "unlinked", "settings changed"

_EXCERPT = 80
# A change to one of these fields has an event of its own, or none.
_NOT_PLAIN_EDITS = {"id", "status", "cause", "created", "updated", "links", "results", OWN_KEY}
_NOT_PLAIN_EDITS |= {CHECK, KILL_IF}


class BareEvent(NamedTuple):
    """One thing that happened to a node or to the settings, without its author or commit."""

    node: str
    event: str
    detail: str = ""
    subject: str = ""
    """The result or rule that it is about."""


def node_events(pairs: Sequence[Versions], words: Vocabulary) -> list[BareEvent]:
    """What one change did to these nodes."""
    pairs = with_verified_renames(pairs, words)
    renamed, merged = renames(pairs), merges(pairs)
    superseders = {
        to: new.id for _, new in pairs if new for to in new.targets(words.rel.supersedes)
    }
    found: list[BareEvent] = []
    for old, new in pairs:
        if old and not new:
            found.append(BareEvent(old.id, DELETED, old.title))
        elif old and new and old.id in merged:
            found.append(BareEvent(new.id, "merged from", old.id))
            found += _rewritten_results(old, new)
        elif new:
            found += _events_of_node(old, new, renamed, superseders.get(new.id, ""), words)
    return found


def _events_of_node(
    old: Node | None, new: Node, renamed: dict[str, str], superseder: str, words: Vocabulary
) -> Iterator[BareEvent]:
    """What happened to a node that was added or edited, in the order in which it is shown."""
    yield from _identity(old, new, words)
    yield from _recorded_results(old, new)
    if old:
        yield from _rewritten_results(old, new)
        yield from _edits(old, new)
    yield from _links(old, new, renamed, words)
    yield from _status(old, new, superseder, words)
    yield from _records(old, new)
    if old and lost_post_mortem(old, new, words):
        yield BareEvent(new.id, POST_MORTEM_REMOVED, old.says(words.heading.death, _EXCERPT) or "")
    retracted_before = {renamed.get(key, key) for key in withdrawn_by(old, words)}
    for target in sorted(withdrawn_by(new, words) - retracted_before):
        yield BareEvent(target, "retracted by", new.id)


def rule_changes(old: Value, new: Value) -> dict[str, str]:
    """From the settings of two versions of `graph.yaml`: each rule added, removed or edited."""
    earlier, later = rules_by_id(old), rules_by_id(new)
    changes = {}
    for key in changed_keys(earlier, later):
        if key not in earlier:
            changes[key] = "added"
        elif key not in later:
            changes[key] = "removed"
        else:
            changes[key] = "edited"
    return changes


def setting_changes(old: Value, new: Value) -> list[str]:
    """The keys of `graph.yaml` that differ between two versions, other than `rules`."""
    earlier = old if isinstance(old, dict) else {}
    later = new if isinstance(new, dict) else {}
    return [key for key in changed_keys(earlier, later) if key != "rules"]


def config_events(old: Value, new: Value) -> list[BareEvent]:
    """What one change did to `graph.yaml`. None stands for a version that has no such file."""
    if old is None:
        return [BareEvent(CONFIG_FILE, "started")] if new is not None else []
    changes = rule_changes(old, new).items()
    found = [BareEvent(CONFIG_FILE, RULE_CHANGED, f"{key} {how}", key) for key, how in changes]
    if keys := setting_changes(old, new):
        found.append(BareEvent(CONFIG_FILE, SETTINGS_CHANGED, ", ".join(keys)))
    return found


def rules_by_id(settings: Value) -> dict[str, Value]:
    """For each id, the list of the rules that have it."""
    listed = settings.get("rules") if isinstance(settings, dict) else None
    if not isinstance(listed, list):
        return {}
    found: dict[str, list[Value]] = {}
    for rule in listed:
        if isinstance(rule, dict):
            found.setdefault(as_text(rule.get("id")).strip(), []).append(rule)
    return dict(found)


def _identity(old: Node | None, new: Node, words: Vocabulary) -> Iterator[BareEvent]:
    if old is None:
        event = "filed" if new.status in ("", *words.outcomes) else "opened"
        yield BareEvent(new.id, event, new.title)
    elif old.id != new.id:
        yield BareEvent(new.id, "renamed from", old.id)
    elif old.path != new.path:
        yield BareEvent(new.id, "moved to", new.path or "")


def _recorded_results(old: Node | None, new: Node) -> Iterator[BareEvent]:
    earlier = old.results if old else {}
    for name, value in new.results.items():
        if not is_missing(value) and is_missing(earlier.get(name)):
            yield BareEvent(new.id, RECORDED, f"{name}={_brief(value)}", name)


def _rewritten_results(old: Node, new: Node) -> Iterator[BareEvent]:
    for name in rewritten_results(old, new):
        was, now = (_brief(side.results.get(name)) or "nothing" for side in (old, new))
        yield BareEvent(new.id, REWRITTEN, f"{name}: {was} → {now}", name)


def _edits(old: Node, new: Node) -> Iterator[BareEvent]:
    """Changes to the title, the expressions, the body and the plain fields."""
    if old.title != new.title:
        yield BareEvent(new.id, "titled", new.title)
    for key in (CHECK, KILL_IF):
        was, now = (as_text(side.fields.get(key)) or "nothing" for side in (old, new))
        if was != now:
            yield BareEvent(new.id, CHECK_CHANGED, f"{key}: {was} → {now}", key)
    fields = [key for key in changed_keys(old.fields, new.fields) if key not in _NOT_PLAIN_EDITS]
    edited = [*_edited_sections(old, new), *fields, *_changed_cause(old, new)]
    if edited:
        yield BareEvent(new.id, "edited", ", ".join(edited))


def _changed_cause(old: Node, new: Node) -> Iterator[str]:
    """The old and the new cause. If the status changed too, its event has the cause."""
    was, now = (_brief(side.fields.get("cause")) or "nothing" for side in (old, new))
    if old.status == new.status and was != now:
        yield f"cause ({was} → {now})"


def _edited_sections(old: Node, new: Node) -> list[str]:
    """The headings of new or changed sections, or "the text" if the body changed elsewhere."""
    known = {
        (fold_heading(section.heading), section.text(old.body)) for section in old.document.sections
    }
    headings = [
        section.heading
        for section in new.document.sections
        if section.level <= 2
        and (fold_heading(section.heading), section.text(new.body)) not in known
    ]
    if not headings and old.body.replace(old.title, new.title, 1).split() != new.body.split():
        return ["the text"]
    return headings


def _links(
    old: Node | None, new: Node, renamed: dict[str, str], words: Vocabulary
) -> Iterator[BareEvent]:
    earlier = _link_texts(old, renamed) if old else {}
    later = _link_texts(new, renamed)
    dying = new.status == words.status.dead and (old is None or old.status != new.status)
    for rel, to in changed_keys(later, earlier):
        if (rel, to) not in later:
            yield BareEvent(new.id, UNLINKED, earlier[rel, to])
        elif dying and rel == words.rel.killed:
            continue  # the event of its death names the gate
        elif rel == words.rel.survived:
            yield BareEvent(new.id, "survived", to)
        else:
            yield BareEvent(new.id, "linked", later[rel, to])


def _link_texts(node: Node, renamed: dict[str, str]) -> dict[tuple[str, str], str]:
    """Each link in words, by its relation and its target's later id."""
    texts = {}
    for (_, rel, to), entry in links_as_written(node):
        to = renamed.get(to, to)
        more = {key: value for key, value in entry.items() if key not in ("rel", "to")}
        texts[rel, to] = f"{rel} {to} {as_text(more)}" if more else f"{rel} {to}"
    return texts


def _status(old: Node | None, new: Node, superseder: str, words: Vocabulary) -> Iterator[BareEvent]:
    status, cause = words.status, as_text(new.fields.get("cause"))
    unchanged = (old.status,) if old else ("", status.open)
    if new.status in unchanged:
        return
    gates = ", ".join(new.targets(words.rel.killed))
    if new.status == status.dead and gates:
        yield BareEvent(new.id, "killed by", f"{gates} ({cause})" if cause else gates)
    elif new.status in words.falls:
        yield BareEvent(new.id, "died" if new.status == status.dead else "retracted", cause)
    elif new.status == status.superseded:
        yield BareEvent(new.id, "superseded by" if superseder else "superseded", superseder)
    elif old and old.status in (*words.falls, status.superseded):
        yield BareEvent(new.id, REVIVED, f"now {new.status}")
    elif old or new.status in (status.alive, *words.outcomes):
        yield BareEvent(new.id, "marked", new.status or "with no status")


def _records(old: Node | None, new: Node) -> Iterator[BareEvent]:
    """Changes under knoten's own key: amendments, who holds the node, and excused falls."""
    for entry in amendments_missing_from(new, old):
        yield BareEvent(new.id, "amended", describe_amendment(entry, _EXCERPT))
    earlier = old.mapping(OWN_KEY) if old else {}
    later = new.mapping(OWN_KEY)
    hold = Hold.of(later)
    if hold != Hold.of(earlier):
        if hold:
            yield BareEvent(new.id, "taken by", f"{hold.by} until {hold.until}")
        else:
            yield BareEvent(new.id, "released")
    known, excused = earlier.get("despite"), later.get("despite")
    if isinstance(excused, dict):
        for fallen in excused:
            if not isinstance(known, dict) or fallen not in known:
                yield BareEvent(new.id, "stands despite", fallen)


def _brief(value: Value) -> str:
    return one_line(as_text(value), _EXCERPT)
