"""The addresses of remotes: which ones a stranger may name, and what in them is secret."""

import os
import re
from urllib.parse import unquote

from knoten.errors import InvalidInput

_USER = r"(?:\w[\w.+%@-]*@)?"
_HOST = r"(?:\w[\w.-]*|\[[0-9A-Fa-f:.]+\])"
_URL = re.compile(rf"((?:https?|git|ssh|git\+ssh|ssh\+git)://{_USER}{_HOST}(?::\d+)?)(/.*)")
_SCP = re.compile(rf"({_USER}{_HOST}:)(?![:-]|//)(.+)")
_FILE = "file://"


def without_credentials(address: str) -> str:
    """The address without a password or a query. Only ssh keeps its user, who is no token."""
    if local_path(address) or is_relative(address):
        return address
    url = re.fullmatch(r"(?s)([\w+]+)://(?:([^/]*)@)?([^?#]*).*", address)
    if not url:
        return re.sub(r"^([^/:@]+):[^/]*@(?=[^/]+:)", r"\1@", address)
    scheme, login, rest = url.groups()
    if login and "ssh" in scheme:
        return f"{scheme}://{login.partition(':')[0]}@{rest}"
    return f"{scheme}://{rest}"


def check_address(address: str) -> None:
    """Refuse all but a path and git's own protocols, since `ext::` and the like run a program."""
    if without_credentials(address) != address:
        raise InvalidInput("the remote holds a login or a query, which may be a secret")
    forms = (local_path, is_relative, _URL.fullmatch, _SCP.fullmatch)
    if not any(matches(address) for matches in forms):
        raise InvalidInput(
            "the remote must be an https, http, ssh, git or file URL, USER@HOST:PATH, "
            "or a path that starts with /, ./ or ../"
        )


def is_relative(address: str) -> bool:
    return address.startswith(("./", "../"))


def local_path(address: str) -> str | None:
    """The absolute path that an address stands for, if it is one."""
    path = unquote(address.removeprefix(_FILE)) if address.startswith(_FILE) else address
    return path if os.path.isabs(path) and "\0" not in path else None


def anchored(address: str, folder: str) -> str:
    """An address as git reads it in `folder`, in a form that means the same anywhere."""
    if ":" in address.partition("/")[0]:
        return address
    return os.path.normpath(os.path.join(folder, os.path.expanduser(address)))


def beside(base: str, relative: str) -> str:
    """A relative address, counted from `base` as a submodule's is. It never leaves that host."""
    if path := local_path(base):
        return os.path.normpath(os.path.join(path.removesuffix("/.git"), relative))
    parts = re.fullmatch(r"([\w+]+://[^/]*/|[^/]*:/?)([^?#]*).*", base)
    if not parts:
        raise InvalidInput("the remote is relative, and the code's own remote has no path")
    joined = os.path.normpath(os.path.join(parts[2], relative)).replace(os.sep, "/")
    if joined.startswith(("..", "-")):
        raise InvalidInput("the remote is relative, and leads out of the code's own remote")
    return parts[1] + joined
