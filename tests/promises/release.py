"""A released version of knoten, taken from this repository's history."""

import shutil

from tests.lab import REPOSITORY, run

FIRST = "55c8354"
RELEASES = [FIRST]


def source_of(commit, folder):
    """The folder to put on PYTHONPATH in order to run that version."""
    archive = folder / "source.zip"
    ran = run("git", "archive", "--format=zip", "-o", archive, commit, "src", cwd=REPOSITORY)
    assert ran.code == 0, f"this needs the whole history (git fetch --unshallow): {ran.err}"
    shutil.unpack_archive(archive, folder)
    return folder / "src"
