"""SSH keys, and signatures in OpenSSH's SSHSIG format.

With the extra `govern`, a plain Ed25519 key is used in this process. Everything else is left to
`ssh-keygen`, which is a hundred times slower.
"""

from __future__ import annotations

import base64
import functools
import hashlib
import importlib.util
import os
import re
import struct
import subprocess
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from knoten.errors import InvalidInput, KnotenError
from knoten.text.files import decode_any_size

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

KeyPath = str | os.PathLike[str]

VERDICT = "knoten-verdict"
"""A namespace keeps a signature from being taken for one of another kind."""

_MAGIC, _ED25519, _HASH = b"SSHSIG", b"ssh-ed25519", b"sha512"
_VERSION = struct.pack(">I", 1)
_BEGIN, _END = "-----BEGIN SSH SIGNATURE-----", "-----END SSH SIGNATURE-----"
_MAKE = "Make a pair with: ssh-keygen -t ed25519 -f FILE"


class NoKey(KnotenError):
    """A write to a governed graph was attempted without a key."""

    def __init__(self) -> None:
        super().__init__(
            "this graph is governed, so a write needs a key, and nothing was written",
            hint="Set KNOTEN_KEY to the path of your private SSH key.",
        )


def public_key(text: str) -> str:
    """The type and the key of a line such as those of a `.pub` file, without its comment."""
    if "PRIVATE KEY" in text:
        raise InvalidInput("this is a private key", hint="Give the .pub file beside it.")
    try:
        kind, coded, *_ = text.split()
        blob = base64.b64decode(coded, validate=True)
        parts = _strings(blob)
        if len(parts) > 1 and parts[0] == kind.encode():
            return _as_line(blob)
    except ValueError:
        pass
    raise InvalidInput("this is not an SSH public key", hint=_MAKE)


def fingerprint(key: str) -> str:
    """A public key's fingerprint, as `ssh-keygen -l` prints it."""
    digest = hashlib.sha256(base64.b64decode(key.split()[1])).digest()
    return f"SHA256:{base64.b64encode(digest).decode().rstrip('=')}"


class Signer:
    """Signs with a key file: a private key, or a public one whose private half ssh-agent has."""

    def __init__(self, path: KeyPath | None) -> None:
        if not path:
            raise NoKey
        self._path = os.path.expanduser(path)
        if not os.path.isfile(self._path):
            hint = "KNOTEN_KEY is the path of a private SSH key, and not the key itself."
            if "\n" in self._path:  # it may be the key itself, which must not be printed
                raise InvalidInput("there is no key file at that path", hint=hint)
            raise InvalidInput(f"there is no key file {self._path}", hint=hint)
        data = Path(self._path).read_bytes()
        self._private = _plain_ed25519(data) if _has_library() else None
        if self._private:
            self.key = _as_line(_packed(_ED25519, self._private.public_key().public_bytes_raw()))
        elif b"PRIVATE KEY" in data:
            self.key = read_public_key(f"{self._path}.pub")
        else:
            self.key = read_public_key(self._path)

    def sign(self, message: bytes, namespace: str) -> str:
        if self._private is None:
            return self._sign_with_keygen(message, namespace)
        signature = _packed(_ED25519, self._private.sign(_framed(message, namespace, _HASH)))
        fields = base64.b64decode(self.key.split()[1]), namespace.encode(), b"", _HASH, signature
        coded = base64.b64encode(_MAGIC + _VERSION + _packed(*fields)).decode()
        return "\n".join([_BEGIN, *re.findall(".{1,70}", coded), _END, ""])

    def _sign_with_keygen(self, message: bytes, namespace: str) -> str:
        done = _keygen("sign", "-n", namespace, "-f", self._path, message=message)
        if done.returncode or signer_of(message, done.stdout.decode(), namespace) != self.key:
            complaint = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise InvalidInput(f"cannot sign with this key: {complaint}", path=self._path)
        return done.stdout.decode()


def read_public_key(path: KeyPath) -> str:
    try:
        return public_key(decode_any_size(Path(path).expanduser().read_bytes()))
    except InvalidInput as error:
        error.path, error.line = os.fspath(path), None
        raise


def signer_of(message: bytes, signature: str, namespace: str) -> str | None:
    """The public key that made this signature of this message, if any did."""
    try:
        blob = base64.b64decode(signature.strip().removeprefix(_BEGIN).removesuffix(_END))
        key, _, _, algorithm, proof = _strings(blob.removeprefix(_MAGIC + _VERSION))
        parts = _strings(key)
        if parts[:1] == [_ED25519] and _has_library():
            (_, public), (_, raw) = parts, _strings(proof)
            holds = _ed25519_accepts(public, raw, _framed(message, namespace, algorithm))
        else:
            holds = _keygen_accepts(message, signature, namespace)
        return _as_line(key) if holds else None
    except ValueError:
        return None


@functools.cache
def _has_library() -> bool:
    return importlib.util.find_spec("cryptography") is not None


def _plain_ed25519(data: bytes) -> Ed25519PrivateKey | None:
    """The private key in a file, if it is an Ed25519 key without a passphrase."""
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_ssh_private_key

    try:
        private = load_ssh_private_key(data, None)
    except (TypeError, ValueError, UnsupportedAlgorithm):
        return None
    return private if isinstance(private, Ed25519PrivateKey) else None


def _ed25519_accepts(public: bytes, signature: bytes, message: bytes) -> bool:
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        Ed25519PublicKey.from_public_bytes(public).verify(signature, message)
    except InvalidSignature:
        return False
    return True


def _framed(message: bytes, namespace: str, algorithm: bytes) -> bytes:
    """The bytes that SSHSIG signs for a message."""
    digest = (hashlib.sha256 if algorithm == b"sha256" else hashlib.sha512)(message).digest()
    return _MAGIC + _packed(namespace.encode(), b"", algorithm, digest)


def _keygen_accepts(message: bytes, signature: str, namespace: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "signature")
        file.write_text(signature)
        done = _keygen("check-novalidate", "-n", namespace, "-s", str(file), message=message)
    return done.returncode == 0


def _keygen(*arguments: str, message: bytes) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(["ssh-keygen", "-Y", *arguments], input=message, capture_output=True)


def _as_line(blob: bytes) -> str:
    return f"{_strings(blob)[0].decode()} {base64.b64encode(blob).decode()}"


def _packed(*strings: bytes) -> bytes:
    """Strings in SSH's wire format: each comes after its length."""
    return b"".join(struct.pack(">I", len(string)) + string for string in strings)


def _strings(data: bytes) -> list[bytes]:
    """The reverse of `_packed`."""
    strings = []
    while data:
        end = 4 + int.from_bytes(data[:4])
        if end > len(data):
            raise ValueError("cut short")
        strings.append(data[4:end])
        data = data[end:]
    return strings
