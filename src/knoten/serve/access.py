"""Who may ask a server what."""

from __future__ import annotations

import hmac
import ipaddress
import socket
from collections.abc import Collection, Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from knoten.errors import KnotenError


class Denied(KnotenError):
    def __init__(self, status: int, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint=hint)
        self.status = status


class Access(NamedTuple):
    host: str
    token: str
    writable: bool
    names: Collection[str] = ()
    """Further names that clients know this machine by."""

    @property
    def is_loopback(self) -> bool:
        return self.host == "localhost" or bool(
            (address := _address(self.host)) and address.is_loopback
        )

    def admit(self, headers: Mapping[str, str], shown: str | None) -> bool:
        """Whether the client may write. `shown` is a browser's token, and is good for reading."""
        host = headers.get("host", "")
        if not self._is_ours(host):
            raise Denied(403, "that Host is not this server", "Name it with --allow-host.")
        if (origin := headers.get("origin")) is not None and origin.partition("://")[2] != host:
            raise Denied(403, "a page from another origin may not ask")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        holder = scheme.lower() == "bearer" and self._is_token(given.strip())
        if not (holder or self.is_loopback or self._is_token(shown or "")):
            raise self.no_token()
        return holder and self.writable

    def no_token(self) -> Denied:
        return Denied(401, "this needs the server's token", "Send `Authorization: Bearer TOKEN`.")

    def _is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.encode(errors="replace"), self.token.encode())

    def _is_ours(self, header: str) -> bool:
        """Only a name can be rebound to this machine by a stranger's page, and never an address."""
        try:
            name = (urlsplit(f"//{header}").hostname or "") * ("@" not in header)
        except ValueError:
            return False
        if address := _address(name):
            return address.is_loopback or not self.is_loopback or name in self.names
        own = [] if self.is_loopback else [socket.gethostname()]
        return name in map(str.lower, ("localhost", self.host, *own, *self.names))


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None
