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
from urllib.parse import unquote

from knoten.errors import InvalidInput, NotFound
from knoten.features.mounts.canonical import canonical, content_hash, node_content
from knoten.features.mounts.mounting import Mounting
from knoten.features.mounts.stores import MountedStore, mounted
from knoten.model import names
from knoten.model.config import CONFIG_FILE, FORMAT
from knoten.store.cache.documents import parse_settings
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.source import Stamp
from knoten.text.document import Document, parse
from knoten.text.files import decode

if TYPE_CHECKING:
    from knoten.features.signing.keys import Signer
    from knoten.store.store import Store

MANIFEST, SIGNATURE = "manifest.json", "manifest.sig"
MOUNTS = "mounts"
"""The folder for the graphs that the bundled graph mounts."""
CLAIMS = "claims"
"""The folder for nodes that have no file in the graph. Here they are node files all the same."""
SUFFIX = ".knoten"
MAX_BYTES, MAX_FILES = 512 * 1024 * 1024, 200_000

_SIGNATURE_NAMESPACE = "knoten-bundle"
_MOUNT_FOLDERS = rf"^(?:{MOUNTS}/[\w-]+/)*"
_MAX_DEPTH = 50
_LEGAL_PATH = rf"graph\.yaml|(nodes|{CLAIMS})/.+\.md|attachments/[^/]+/.+|packs/[\w-]+\.yaml"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)
_ASK_AGAIN = "Ask its maker for it again."


def is_bundle(path: str | os.PathLike[str]) -> bool:
    """Whether a file is a zip with a manifest. One that cannot be opened goes by its suffix."""
    with contextlib.suppress(OSError, *_DAMAGE), zipfile.ZipFile(path) as archive:
        return MANIFEST in archive.namelist()
    return os.fspath(path).endswith(SUFFIX)


def identity_of(files: Mapping[str, bytes]) -> str:
    """A hash of what the files say, which their style does not change."""
    return content_hash({path: _canonical_content(path, data) for path, data in files.items()})


def pack_bundle(
    files: Mapping[str, bytes], about: Mapping[str, Any], signer: Signer | None
) -> bytes:
    """The bytes of a bundle of these files. `about` goes into its manifest."""
    _check_size(len(files), sum(map(len, files.values())))
    for path in files:
        _check_path(path)
    hashes = {path: hashlib.sha256(files[path]).hexdigest() for path in sorted(files)}
    manifest = json.dumps({"format": FORMAT, **about, "files": hashes}, indent=1).encode()
    entries = [(MANIFEST, manifest)]
    if signer:
        entries.append((SIGNATURE, signer.sign(manifest, _SIGNATURE_NAMESPACE).encode()))
    entries += sorted(files.items())
    written = io.BytesIO()
    with zipfile.ZipFile(written, "w") as archive:
        for path, data in entries:
            archive.writestr(zipfile.ZipInfo(path), data, zipfile.ZIP_DEFLATED)
    return written.getvalue()


class Bundle:
    """An open bundle file. Nothing in it can be trusted until `verify` has passed."""

    def __init__(self, path: str, cleanup: contextlib.ExitStack) -> None:
        with _reporting_damage():
            self._archive = cleanup.enter_context(zipfile.ZipFile(path))
            entries = self._archive.infolist()
            self.sizes = {
                entry.filename: entry.file_size for entry in entries if not entry.is_dir()
            }
            _check_size(len(entries), sum(entry.file_size for entry in entries))
            if MANIFEST not in self.sizes:
                raise InvalidInput("this is no bundle: it has no manifest")
            self._manifest_bytes = self.read(MANIFEST)
            self.manifest: dict[str, Any] = json.loads(self._manifest_bytes)
            if self.manifest["format"] > FORMAT:
                raise InvalidInput("a later knoten made this bundle: upgrade knoten")
            self.hashes: dict[str, str] = {**self.manifest["files"]}
            self.identity, self.name = str(self.manifest["identity"]), str(self.manifest["name"])

    def read(self, path: str) -> bytes:
        with _reporting_damage(), self._archive.open(path) as file:
            return file.read(self.sizes[path])  # no more, whatever the stream would inflate to

    def made(self) -> datetime:
        """When it was made, by its maker's clock."""
        with _reporting_damage():
            return datetime.fromisoformat(self.manifest["made"])

    def verify(self) -> str | None:
        """Checks every file and the signature. Gives the signer's fingerprint, if it is signed."""
        self._verify_files()
        return self._verify_signature()

    def check_expected(self, signer: str | None, expect: str | None) -> None:
        """Refuses a bundle whose identity and signer both differ from what is expected."""
        if expect not in (None, self.identity, signer):
            actual = f"it is {self.identity}, signed by {signer or 'nobody'}"
            raise InvalidInput(f"this is not the bundle that was expected: {actual}")

    def _verify_files(self) -> None:
        if unmatched := (self.sizes.keys() - {MANIFEST, SIGNATURE}) ^ self.hashes.keys():
            path = min(unmatched)
            raise _tampered(f"{path} was {'removed' if path in self.hashes else 'added'}")
        contents = {}
        for path, expected in self.hashes.items():
            _check_path(path)
            data = self.read(path)
            if hashlib.sha256(data).hexdigest() != expected:
                raise _tampered(f"{path} differs from its manifest")
            contents[path] = _canonical_content(path, data)
        if content_hash(contents) != self.identity or CONFIG_FILE not in contents:
            raise _tampered("its content has another identity")

    def _verify_signature(self) -> str | None:
        if SIGNATURE not in self.sizes:
            return None
        from knoten.features.signing.keys import fingerprint, signer_of

        signature = self.read(SIGNATURE).decode(errors="replace")
        key = signer_of(self._manifest_bytes, signature, _SIGNATURE_NAMESPACE)
        if key is None:
            raise _tampered("its signature does not hold")
        return fingerprint(key)


class BundledGraph:
    """One of a bundle's graphs, as a `Source` of files."""

    def __init__(self, bundle: Bundle, prefix: str = "") -> None:
        self.bundle = bundle
        self._prefix = prefix
        self._hashes = {
            path.removeprefix(prefix): digest
            for path, digest in bundle.hashes.items()
            if path.startswith(prefix)
        }

    def inner(self, name: str) -> BundledGraph:
        """The graph that this one mounts under a name."""
        return BundledGraph(self.bundle, f"{self._prefix}{MOUNTS}/{name}/")

    def claims(self) -> dict[str, Document]:
        """The nodes that have no file in the graph, by id."""
        texts = ((path, decode(self.read(path) or b"")) for path in self.listing(CLAIMS))
        return {unquote(names.node_id(path)): parse(text) for path, text in texts}

    def stamps(self) -> dict[str, Stamp]:
        return {path: digest for path, digest in self._hashes.items() if names.is_node_path(path)}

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
    """The snapshot of a mounted bundle, which is verified once for each state of its file."""
    bundle = Bundle(store.root, store.cleanup)
    made = bundle.made()
    if as_of is not None and int(made.timestamp()) > as_of:
        raise NotFound(f"the bundle that is there now was made later, on {made.date()}")
    bundle.check_expected(store.while_unchanged(bundle.verify), expect)
    return bundled_snapshot(store, BundledGraph(bundle))


def bundled_snapshot(store: Store, source: BundledGraph) -> CachedSnapshot:
    """The snapshot of a graph in a bundle.

    Its mounts are those inside the bundle. No path that a stranger wrote is ever followed.
    """
    view = store.view("bundle")
    view.update_files(source, source.stamps())
    view.update_provided_nodes(source.bundle.identity, lambda: (source.claims(), []))
    config = view.documents.config(source.read(CONFIG_FILE) or b"", source.read)
    mounts: dict[str, CachedSnapshot | str] = {}
    for name in config.mounts:
        inner = source.inner(name)
        if inner.size(CONFIG_FILE) is None:
            mounts[name] = "the bundle does not hold it"
        else:
            mounts[name] = bundled_snapshot(mounted(store, name, store.root), inner)
    if mounts:
        return Mounting(view, source, config, [], mounts)
    return CachedSnapshot(view, source, config, [])


def _path_in_graph(path: str) -> str:
    """A path in the bundle, without the folders of the mounts that it lies in."""
    return re.sub(_MOUNT_FOLDERS, "", path)


def _canonical_content(path: str, data: bytes) -> str:
    """What a file adds to the bundle's identity. An attachment counts byte for byte."""
    inner = _path_in_graph(path)
    try:
        if inner.startswith((names.NODES, CLAIMS)):
            document = parse(decode(data))
            return node_content(document.fields, document.body)
        if inner == CONFIG_FILE or inner.startswith(names.PACKS):
            return _settings_content(data)
    except InvalidInput as error:
        raise InvalidInput(f"{path} in it cannot be read: {error.message}") from None
    return hashlib.sha256(data).hexdigest()


def _settings_content(data: bytes) -> str:
    settings = parse_settings(data)[0]
    if not isinstance(settings, dict):
        settings = {}
    return canonical(
        {key: value for key, value in settings.items() if key not in ("name", "description")}
    )


def _check_path(path: str) -> None:
    is_legal = names.stays_inside(path) and re.fullmatch(_LEGAL_PATH, _path_in_graph(path))
    if not is_legal or path.count("/") > _MAX_DEPTH or any(map(names.unportable, path.split("/"))):
        raise InvalidInput(f"a bundle may not hold the path {path!r}")


def _check_size(files: int, size: int) -> None:
    if files > MAX_FILES or size > MAX_BYTES:
        raise InvalidInput(f"a bundle may unpack to {MAX_BYTES >> 20} MiB and {MAX_FILES:,} files")


def _tampered(how: str) -> InvalidInput:
    return InvalidInput(f"this bundle was changed after it was made: {how}", hint=_ASK_AGAIN)


@contextlib.contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, KeyError, TypeError, OSError):
        raise InvalidInput("this bundle is damaged, or is no bundle", hint=_ASK_AGAIN) from None
