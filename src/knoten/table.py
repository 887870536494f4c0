"""The kinds of line in the tables of `daily/__init__.py` and `features/__init__.py`.

A table holds only names and import paths, so reading it imports nothing that it lists.
"""

from knoten.declaration import Declaration

EVERY_DAY = "Every day"
HEADINGS = (EVERY_DAY, "Read", "Share", "Past", "Write", "Commits", "Overlays", "Teams", "Set up")
"""The sections of `knoten --help`, in their order."""


class Entry(Declaration):
    """One thing that a user can ask for: a command, and the method of `Graph` of that name.

    `Entry("path", "Read")` is the module `path.py`, with its operation `path` and its `COMMAND`.
    """

    name: str
    """With a dot it is in a group: `govern.audit` is `knoten govern audit` and `govern.audit()`."""
    heading: str | None
    """Its section of `knoten --help`. None for one that the command line does not offer."""
    summary: str = ""
    """Its own line in `knoten --help`, which only the everyday commands have."""
    exports: tuple[str, ...] = ()
    """The result types and errors in its module that `from knoten import ...` offers."""
    module: str | None = None
    """Its module within the feature, if that is not named after the method."""
    method: str | None = None
    """Its name in Python, if that is not the command's."""
    has_method: bool = True


class Group(Declaration):
    """A command that holds others, as `knoten govern` does."""

    name: str
    heading: str
    help: str


class Extension(Declaration):
    """Something that a feature adds at one of the points of `knoten.extensions`.

    With `files` or `settings`, it is imported only for a graph that has one of them.
    """

    point: str
    target: str
    """`module:name` within the feature."""
    files: tuple[str, ...] = ()
    """Paths in the graph's folder."""
    settings: tuple[str, ...] = ()
    """Keys of `graph.yaml`."""


class Feature(Declaration):
    """A folder of the source, and all that it offers."""

    package: str
    entries: tuple[Entry, ...] = ()
    groups: tuple[Group, ...] = ()
    extensions: tuple[Extension, ...] = ()
    needs: tuple[str, ...] = ()
    """The other features that it may import."""
    exports: tuple[str, ...] = ()
    """More public names, each as `module:Name`."""
    settings: tuple[str, ...] = ()
    """The keys that it adds to `graph.yaml`."""
    packs: tuple[str, ...] = ()
    """The files in its `packs/` folder that `graph.yaml` may turn on."""
    own_packs: tuple[str, ...] = ()
    """Those that only the feature itself turns on."""
