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
    """A request that is turned away, with its HTTP status."""

    def __init__(self, status: int, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint=hint)
        self.status = status


class Access(NamedTuple):
    """The settings of a server that decide whom it admits."""

    host: str
    token: str
    writable: bool
    names: Collection[str] = ()
    """Further names that clients know this machine by."""

    @property
    def is_loopback(self) -> bool:
        address = _address(self.host)
        return address.is_loopback if address else self.host == "localhost"

    def admit(self, headers: Mapping[str, str], browser_token: str | None) -> bool:
        """Raises `Denied` for a client that may not read, and says whether it may write.

        A `browser_token` comes from the address or a cookie, and is good only for reading.
        """
        host = headers.get("host", "")
        if not self._is_our_host(host):
            raise Denied(403, "that Host is not this server", "Name it with --allow-host.")
        origin = headers.get("origin")
        if origin is not None and origin.partition("://")[2] != host:
            raise Denied(403, "a page from another origin may not ask")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        is_bearer = scheme.lower() == "bearer" and self._is_token(given.strip())
        if not (is_bearer or self.is_loopback or self._is_token(browser_token or "")):
            raise self.no_token()
        return is_bearer and self.writable

    def no_token(self) -> Denied:
        return Denied(401, "this needs the server's token", "Send `Authorization: Bearer TOKEN`.")

    def _is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.encode(errors="replace"), self.token.encode())

    def _is_our_host(self, header: str) -> bool:
        """Whether a Host header names this server.

        Only a name can be rebound to this machine by a stranger's page, and never an address.
        """
        try:
            name = urlsplit(f"//{header}").hostname or ""
        except ValueError:
            return False
        if "@" in header:  # `urlsplit` would pass over all that comes before it
            name = ""
        if address := _address(name):
            return address.is_loopback or not self.is_loopback or name in self.names
        own = [] if self.is_loopback else [socket.gethostname()]
        return name in map(str.lower, ("localhost", self.host, *own, *self.names))


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None
