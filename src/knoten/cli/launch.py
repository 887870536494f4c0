"""Where the program `knoten` starts."""

import gc


def run() -> None:
    """Turns garbage collection off before the imports, which it would slow by a twentieth."""
    gc.disable()
    from knoten.cli import main

    main.run()
