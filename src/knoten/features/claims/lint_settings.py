"""The vocabulary and the profiles that `lint` goes by."""

from __future__ import annotations

import os
from pathlib import Path

from knoten import registry
from knoten.errors import InvalidInput
from knoten.features.claims.ckc import Dialect
from knoten.features.claims.history.registry import parse_toml
from knoten.features.claims.source import PACK
from knoten.resources import resource
from knoten.store.git.repository import Repository
from knoten.text.files import decode
from knoten.text.values import comma_list
from knoten.text.yaml_read import read_yaml

_SETTINGS_FILE = ".ckc.toml"


def load_dialect() -> Dialect:
    """The ckc pack, with the keys that the file named by CKC_VOCAB replaces."""
    pack = read_yaml(resource(registry.pack_file(PACK))).value
    assert isinstance(pack, dict)
    path = os.environ.get("CKC_VOCAB")
    try:
        replaced = read_yaml(decode(Path(path).read_bytes())).value if path else {}
        if not isinstance(replaced, dict) or not replaced.keys() <= pack.keys():
            raise InvalidInput(f"a vocabulary may have only these keys: {', '.join(pack)}")
        return Dialect(pack | replaced)
    except (InvalidInput, KeyError, TypeError, AttributeError) as error:
        hint = "CKC_VOCAB names this file. It replaces keys of knoten's packs/ckc.yaml."
        raise InvalidInput(f"not a vocabulary: {error}", path=path, hint=hint) from None


def active_profiles(
    given: list[str], here: Path, repository: Repository | None, dialect: Dialect
) -> list[str]:
    """The profiles that the flag names, or else CKC_PROFILES, or else the nearest `.ckc.toml`.

    Unknown names drop out. If none is left, all profiles are active.
    """
    named = comma_list(",".join(given) or os.environ.get("CKC_PROFILES", "").replace(" ", ","))
    if not named:
        named = _profiles_in_settings(here, repository)
    names = {name.lower() for name in named}
    chosen = [name for name in dialect.profiles if name in names]
    if not chosen or names & {"both", "all"}:
        return list(dialect.profiles)
    return chosen


def _profiles_in_settings(here: Path, repository: Repository | None) -> list[str]:
    """The profiles in the nearest `.ckc.toml`, looking no higher than the repository's top."""
    for folder in [here, *here.parents]:
        file = folder / _SETTINGS_FILE
        if file.is_file():
            settings = parse_toml(file.read_bytes(), str(file))
            table = settings.get("ckc")
            in_table = table.get("profiles") if isinstance(table, dict) else None
            return comma_list(in_table or settings.get("profiles"))
        if repository and folder == Path(repository.top):
            break
    return []
