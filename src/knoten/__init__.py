"""A research memory kept as markdown files in git. `Graph` is the place to start."""

from typing import TYPE_CHECKING

from knoten.version import __version__ as __version__

if TYPE_CHECKING:
    from knoten.public import *  # noqa: F403
else:
    # The command line imports this package too, and must not pay for operations it will not run.
    def __getattr__(name: str) -> object:
        if name != "__all__" and not name[:1].isupper():
            raise AttributeError(f"module 'knoten' has no attribute '{name}'")
        import knoten.public

        return getattr(knoten.public, name)

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
