"""Which names can be ids and files, on every platform that a clone may reach."""

import re

from knoten.errors import InvalidInput

NODES = "nodes"
ATTACHMENTS = "attachments"
PACKS = "packs"
EVENTS = "events"
VERDICTS = "verdicts"
OVERLAY = "overlay"
BINDING = f"{OVERLAY}/parent"
POINTER_FILE = "knoten.toml"
GIT_SETTING = "knoten.graph"
CHECKOUT_MARKER = ".knoten.checkout"
DRAFT_PREFIX = ".knoten.draft-"

_ID = r"[a-z0-9][a-z0-9_-]*"
_LONGEST_ID = 200
_DEVICE = r"(?i)(con|prn|aux|nul|com[1-9]|lpt[1-9]) *(\..*)?"


def node_id(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(".md")


def node_path(node_id: str) -> str:
    return f"{NODES}/{node_id}.md"


def attachment_path(node_id: str, name: str) -> str:
    return f"{ATTACHMENTS}/{node_id}/{name}"


def is_node_path(path: str) -> bool:
    """Whether a path is a node's: markdown under `nodes/`, and neither a dot file nor a README."""
    return (
        path[-3:] == ".md"
        and path[:6] == "nodes/"
        and "/." not in path
        and path[-10:].lower() != "/readme.md"
    )


def stays_inside(path: str) -> bool:
    """Whether a relative path keeps within the graph, and away from git's own files."""
    return "\\" not in path and all(
        part not in ("", ".", "..") and ":" not in part[:2] and not part.lower().startswith(".git")
        for part in path.split("/")
    )


def unportable(name: str) -> str | None:
    """Why Windows cannot hold a file of this name, if it cannot."""
    if re.fullmatch(_DEVICE, name):
        return "Windows reserves that name"
    if found := re.search(r'[<>:"/\\|?*\x00-\x1f]|[. ]$', name):
        return f"Windows forbids {found[0]!r} there"
    return None


def slug(text: str, length: int | None = None) -> str:
    """A text reduced to the characters that an id may have."""
    import unicodedata

    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return re.sub(r"[^a-z0-9_]+", "-", bare)[:length].strip("-_")


def check_id(name: str, what: str = "id") -> None:
    if not re.fullmatch(_ID, name):
        raise InvalidInput(
            f"'{name}' is not a valid {what}: use lower-case letters, digits, '-' and '_'",
            hint=f"Try '{slug(name)}'." if slug(name) else None,
        )
    if len(name) > _LONGEST_ID:
        raise InvalidInput(f"the {what} is longer than {_LONGEST_ID} characters")
    reason = "that file is never read as a node" if name == "readme" else unportable(name)
    if reason:
        raise InvalidInput(f"'{name}' is not a valid {what}: {reason}", hint=f"Try '{name}-1'.")
