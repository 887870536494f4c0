"""A bundle: one zip file that holds a graph, and a manifest that vouches for every byte of it.

It is read in place and never unpacked. docs/bundles.md gives the format.
"""

from __future__ import annotations

import contextlib
import hashlib
import io
import json
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

from knoten.errors import InvalidInput, NotFound
from knoten.features.mounts.canon import canonical, content_hash, node_content
from knoten.features.mounts.stores import MountedStore, mounted
from knoten.model import names
from knoten.model.config import CONFIG_FILE, FORMAT
from knoten.store.cache.documents import parse_settings
from knoten.store.source import Stamp
from knoten.text.document import Document, parse
from knoten.text.files import decode

if TYPE_CHECKING:
    from knoten.features.signing.keys import Signer
    from knoten.store.cache.snapshot import CachedSnapshot
    from knoten.store.store import Store

MANIFEST, SIGNATURE = "manifest.json", "manifest.sig"
MOUNTS, CLAIMS = "mounts", "claims"
"""For the graphs that it mounts; and for nodes that have no file, as node files all the same."""
SUFFIX = ".knoten"
LARGEST, MOST_FILES = 512 * 1024 * 1024, 200_000

_NAMESPACE = "knoten-bundle"
_INSIDE = rf"(?:{MOUNTS}/[\w-]+/)*(.*)"
_LEGAL = rf"graph\.yaml|(nodes|{CLAIMS})/.+\.md|attachments/[^/]+/.+|packs/[\w-]+\.yaml"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)
_AGAIN = "Ask its maker for it again."


def is_bundle(path: str | os.PathLike[str]) -> bool:
    with contextlib.suppress(OSError, *_DAMAGE), zipfile.ZipFile(path) as archive:
        return MANIFEST in archive.namelist()
    return os.fspath(path).endswith(SUFFIX)


def identity_of(files: Mapping[str, bytes]) -> str:
    return content_hash({path: _content(path, data) for path, data in files.items()})


def packed(files: Mapping[str, bytes], about: Mapping[str, Any], signer: Signer | None) -> bytes:
    _check_size(len(files), sum(map(len, files.values())))
    for path in files:
        _check_path(path)
    hashes = {path: hashlib.sha256(files[path]).hexdigest() for path in sorted(files)}
    manifest = json.dumps({"format": FORMAT, **about, "files": hashes}, indent=1).encode()
    heading = {MANIFEST: manifest}
    heading |= {SIGNATURE: signer.sign(manifest, _NAMESPACE).encode()} if signer else {}
    with zipfile.ZipFile(written := io.BytesIO(), "w") as archive:
        for path, data in [*heading.items(), *sorted(files.items())]:
            archive.writestr(zipfile.ZipInfo(path), data, zipfile.ZIP_DEFLATED)
    return written.getvalue()


class Bundle:
    def __init__(self, path: str, cleanup: contextlib.ExitStack) -> None:
        with _undamaged():
            self._archive = archive = cleanup.enter_context(zipfile.ZipFile(path))
            self.sizes = {
                each.filename: each.file_size for each in archive.infolist() if not each.is_dir()
            }
            _check_size(len(archive.infolist()), sum(each.file_size for each in archive.infolist()))
            if MANIFEST not in self.sizes:
                raise InvalidInput("this is no bundle: it has no manifest")
            self._text = self.read(MANIFEST)
            self.manifest: dict[str, Any] = json.loads(self._text)
            if self.manifest["format"] > FORMAT:
                raise InvalidInput("a later knoten made this bundle: upgrade knoten")
            self.hashes: dict[str, str] = {**self.manifest["files"]}
            self.identity, self.name = str(self.manifest["identity"]), str(self.manifest["name"])

    def read(self, path: str) -> bytes:
        with _undamaged(), self._archive.open(path) as file:
            return file.read(self.sizes[path])  # whatever a stream would go on to inflate to

    def verify(self) -> str | None:
        """Gives the fingerprint of its signer, if it has one."""
        for path in sorted((self.sizes.keys() - {MANIFEST, SIGNATURE}) ^ self.hashes.keys()):
            raise _changed(f"{path} was {'removed' if path in self.hashes else 'added'}")
        contents = {}
        for path, expected in self.hashes.items():
            _check_path(path)
            if hashlib.sha256(data := self.read(path)).hexdigest() != expected:
                raise _changed(f"{path} differs from its manifest")
            contents[path] = _content(path, data)
        if content_hash(contents) != self.identity or CONFIG_FILE not in contents:
            raise _changed("its content has another identity")
        if SIGNATURE not in self.sizes:
            return None
        from knoten.features.signing.keys import fingerprint, signer_of

        signature = self.read(SIGNATURE).decode(errors="replace")
        if (key := signer_of(self._text, signature, _NAMESPACE)) is None:
            raise _changed("its signature does not hold")
        return fingerprint(key)

    def check_expected(self, signer: str | None, expect: str | None) -> None:
        if expect not in (None, self.identity, signer):
            told = f"it is {self.identity}, signed by {signer or 'nobody'}"
            raise InvalidInput(f"this is not the bundle that was expected: {told}")


class BundledGraph:
    """One of a bundle's graphs, as a source."""

    def __init__(self, bundle: Bundle, prefix: str = "") -> None:
        self.bundle = bundle
        self._prefix = prefix
        inside = (each for each in bundle.hashes.items() if each[0].startswith(prefix))
        self._hashes = {path[len(prefix) :]: seal for path, seal in inside}

    def inner(self, name: str) -> BundledGraph:
        return BundledGraph(self.bundle, f"{self._prefix}{MOUNTS}/{name}/")

    def claims(self) -> dict[str, Document]:
        from urllib.parse import unquote

        texts = ((path, decode(self.read(path) or b"")) for path in self.listing(CLAIMS))
        return {unquote(names.node_id(path)): parse(text) for path, text in texts}

    def stamps(self) -> dict[str, Stamp]:
        return {path: seal for path, seal in self._hashes.items() if names.is_node_path(path)}

    def read(self, path: str, limit: int | None = None) -> bytes | None:
        return self.bundle.read(self._prefix + path) if path in self._hashes else None

    def size(self, path: str) -> int | None:
        return self.bundle.sizes[self._prefix + path] if path in self._hashes else None

    def listing(self, folder: str) -> list[str]:
        return sorted(path for path in self._hashes if path.startswith(f"{folder}/"))

    def known_digests(self, folder: str) -> dict[str, str]:
        return {}

    def folders(self, folder: str) -> dict[str, int | None]:
        return {}


def mounted_bundle(store: MountedStore, expect: str | None, as_of: int | None) -> CachedSnapshot:
    """It is verified once for each state of its file."""
    bundle = Bundle(store.root, store.cleanup)
    with _undamaged():
        made = datetime.fromisoformat(bundle.manifest["made"])
    if as_of is not None and int(made.timestamp()) > as_of:
        raise NotFound(f"the bundle that is there now was made later, on {made.date()}")
    bundle.check_expected(store.while_unchanged(bundle.verify), expect)
    return bundled_snapshot(store, BundledGraph(bundle))


def bundled_snapshot(store: Store, source: BundledGraph) -> CachedSnapshot:
    """Its mounts are those inside it. No path that a stranger wrote is ever followed."""
    from knoten.features.mounts.mounting import Mounting
    from knoten.store.cache.snapshot import CachedSnapshot

    view = store.view("bundle")
    view.follow(source, source.stamps())
    view.follow_history(source.bundle.identity, lambda: (source.claims(), []))
    config = view.documents.config(source.read(CONFIG_FILE) or b"", source.read)
    mounts: dict[str, CachedSnapshot | str] = {}
    for name in config.mounts:
        is_inside = (inner := source.inner(name)).size(CONFIG_FILE) is not None
        mounts[name] = (
            bundled_snapshot(mounted(store, name, store.root), inner)
            if is_inside
            else "the bundle does not hold it"
        )
    return (
        Mounting(view, source, config, [], mounts)
        if mounts
        else CachedSnapshot(view, source, config, [])
    )


def _content(path: str, data: bytes) -> str:
    inner = re.sub(_INSIDE, r"\1", path, count=1)
    try:
        if inner.startswith((names.NODES, CLAIMS)):
            document = parse(decode(data))
            return node_content(document.fields, document.body)
        if inner == CONFIG_FILE or inner.startswith(names.PACKS):
            settings = parse_settings(data)[0]
            said = settings.items() if isinstance(settings, dict) else ()
            return canonical({key: v for key, v in said if key not in ("name", "description")})
    except InvalidInput as error:
        raise InvalidInput(f"{path} in it cannot be read: {error.message}") from None
    return hashlib.sha256(data).hexdigest()


def _check_path(path: str) -> None:
    is_legal = names.stays_inside(path) and re.fullmatch(
        _LEGAL, re.sub(_INSIDE, r"\1", path, count=1)
    )
    if not is_legal or path.count("/") > 50 or any(map(names.unportable, path.split("/"))):
        raise InvalidInput(f"a bundle may not hold the path {path!r}")


def _check_size(files: int, size: int) -> None:
    if files > MOST_FILES or size > LARGEST:
        raise InvalidInput(f"a bundle may unpack to {LARGEST >> 20} MiB and {MOST_FILES:,} files")


def _changed(how: str) -> InvalidInput:
    return InvalidInput(f"this bundle was changed after it was made: {how}", hint=_AGAIN)


@contextlib.contextmanager
def _undamaged() -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, KeyError, TypeError, OSError):
        raise InvalidInput("this bundle is damaged, or is no bundle", hint=_AGAIN) from None
