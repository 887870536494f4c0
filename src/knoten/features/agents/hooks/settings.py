"""The text of an agent's settings, with our hook and without it. None stands for no file.

Nothing records what was added, so the layout tells: taking the hook out also takes the lists and
objects that came with it, and leaves those that were there, even if they were empty.
"""

from __future__ import annotations

import json
from itertools import pairwise

from knoten.errors import InvalidInput
from knoten.features.agents.hooks.hosts import SIGNATURE, Host
from knoten.features.agents.hooks.json_edit import Item, JsonText

_HOOKS = "hooks"
_VERSION = "version"
_HINT = "Nothing was written. Mend the file, or name other agents with --agent."


def has_hook(text: str | None, host: Host) -> bool:
    return bool(text and text.strip() and _path_to_hook(_parsed(text, host), host))


def with_hook(text: str | None, host: Host) -> str:
    """The settings with our hook. One that is there stays as the user may have edited it."""
    hooks = {host.event: [host.entry]}
    if text is None or not text.strip():
        fresh = json.dumps({_HOOKS: hooks} | ({_VERSION: 1} if host.is_flat else {}), indent=2)
        return f"{fresh}\n" if text is None else text + fresh
    document = _parsed(text, host)
    if _path_to_hook(document, host):
        return text
    if not host.allows_comments and document.plain != text:
        raise InvalidInput(f"{host.title} allows no comment or trailing comma here", hint=_HINT)
    match _containers(document, host):
        case [_, _, entries]:
            return document.appended(entries, None, host.entry).text
        case [_, events]:
            return document.appended(events, host.event, [host.entry]).text
    document = document.appended(document.root, _HOOKS, hooks)
    if host.is_flat and _VERSION not in document.root.value:
        document = document.appended(document.root, _VERSION, 1)
    return document.text


def without_hook(text: str | None, host: Host) -> str | None:
    """The settings without any hook of ours."""
    while text is not None and has_hook(text, host):
        text = _without_first_hook(JsonText(text), host)
    return text


def _without_first_hook(document: JsonText, host: Host) -> str | None:
    path = _path_to_hook(document, host)
    if len(path) > 4 and len(path[4].value) == 1:
        path = path[:4]  # a matcher that has no other handler goes with ours
    for container, item in reversed(list(pairwise(path[1:]))):
        if not _came_with(document, container, item):
            return document.without(container, item).text
    return _without_hooks_key(document, host)


def _without_hooks_key(document: JsonText, host: Host) -> str | None:
    """The settings without `hooks`, and without the `version` that we put behind it."""
    members = document.items(document.root)
    if host.is_flat and [member.key for member in members[-2:]] == [_HOOKS, _VERSION]:
        document = document.without(document.root, members[-1])
    root = document.root
    hooks = document.member(root, _HOOKS)
    assert hooks
    around = document.text[: root.start], document.text[root.end :]
    if not _came_with(document, root, hooks) or "".join(around).strip():
        return document.without(root, hooks).text
    return None if around[1] else around[0]  # only a file that we made ends in a line break


def _came_with(document: JsonText, container: Item, item: Item) -> bool:
    return document.holds_only(container, item) and not document.was_empty(container, item)


def _parsed(text: str, host: Host) -> JsonText:
    try:
        return JsonText(text)
    except (ValueError, RecursionError) as error:
        reason, line = getattr(error, "msg", error), getattr(error, "lineno", None)
        message = f"{host.title}'s settings are not JSON: {reason}"
        raise InvalidInput(message, line=line, hint=_HINT) from None


def _containers(document: JsonText, host: Host) -> list[Item]:
    """The root, its `hooks` and the list for the start event, as far as they exist."""
    found = [document.root]
    if not isinstance(document.root.value, dict):
        raise InvalidInput("the settings must be a JSON object", hint=_HINT)
    for key, kind, wanted in ((_HOOKS, dict, "an object"), (host.event, list, "a list")):
        member = document.member(found[-1], key)
        if member is None:
            break
        if not isinstance(member.value, kind):
            raise InvalidInput(f"'{key}' must be {wanted}", hint=_HINT)
        found.append(member)
    return found


def _path_to_hook(document: JsonText, host: Host) -> list[Item]:
    """The items from the root down to our first handler. It is empty if there is none."""
    containers = _containers(document, host)
    entries = document.items(containers[2]) if len(containers) == 3 else []
    for entry in entries:
        if _is_ours(entry):
            return [*containers, entry]
        handlers = document.member(entry, _HOOKS) if isinstance(entry.value, dict) else None
        if handlers and isinstance(handlers.value, list):
            for handler in filter(_is_ours, document.items(handlers)):
                return [*containers, entry, handlers, handler]
    return []


def _is_ours(handler: Item) -> bool:
    return isinstance(handler.value, dict) and SIGNATURE in str(handler.value.get("command"))
