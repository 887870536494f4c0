"""The stores and exports of experiment trackers, one format to a file.

To add one, write `NAME.py` in this folder. It needs one function, which gives None for what is in
another format. For a store or a folder, put `"NAME",` into `STORES`:

    def read(source: Source) -> list[Study] | None:
        if not source.opening.startswith(b"my store"):
            return None
        trial = Trial(key="1", state="finished", params={"lr": 0.1}, results={"loss": 0.9})
        return [Study(tracker="Mine", trials=[trial])]

Every import asks it, so it must decide by `source.opening` or by a few file names. For an export
that is a table, put `"NAME",` into `EXPORTS`:

    def read_table(table: Table) -> list[Study] | None:
        columns = Columns(table)
        if not columns.has("my_run_id", "my_state"):
            return None
        ...

Demand columns that only the tracker writes, or it will claim people's own logs.

`study.py` says what a study and a trial hold, and `parts` reads cells, times and databases.
For a fault in the source, raise `InvalidInput`. `parts/privacy.py` screens every trial afterwards,
so a format need only leave out the hosts and users that its tracker records under other names.
"""

import importlib

from knoten.errors import InvalidInput
from knoten.features.imports.dialects.table import read_table
from knoten.features.imports.source import Source
from knoten.features.imports.trackers.parts.database import is_database
from knoten.features.imports.trackers.parts.privacy import make_public
from knoten.features.imports.trackers.study import Study

# Each list is tried in this order.
STORES = [
    "optuna_sqlite",
    "optuna_journal",
    "mlflow_sqlite",
    "mlflow_folder",
    "dvc",
    "ray_folder",
    "lightning",
    "tensorboard",
]
EXPORTS = [
    "optuna_csv",
    "mlflow_search_csv",
    "mlflow_download_csv",
    "dvc",
    "ray_table",
    "wandb_script",
    "wandb_table",
]

# They tell an export's header from a title above it.
_HEADER_NAMES = ("run id", "run_id", "datetime_start", "trial_id", "typ", "runtime", "state")


def read_studies(source: Source) -> list[Study] | None:
    """The studies in a tracker's store or export. None if the source is neither.

    Each study has trials, so a store in which nothing has run gives an empty list.
    """
    studies = _read_store(source)
    if studies is None and source.path.is_file() and source.path.suffix != ".md":
        studies = _read_export(source)
    for study in studies or []:
        for trial in study.trials:
            make_public(trial)
    return studies


def _read_store(source: Source) -> list[Study] | None:
    for name in STORES:
        studies: list[Study] | None = importlib.import_module(f"{__name__}.{name}").read(source)
        if studies is not None:
            return studies
    if is_database(source):
        raise InvalidInput("this SQLite database is not a store of Optuna or MLflow")
    return None


def _read_export(source: Source) -> list[Study] | None:
    try:
        table = read_table(source.text, _HEADER_NAMES)
    except InvalidInput:
        return None  # the reader of logs meets the same fault, and reports it
    for name in EXPORTS:
        export = importlib.import_module(f"{__name__}.{name}")
        studies: list[Study] | None = export.read_table(table)
        if studies is not None:
            for study in studies[:1]:
                study.remarks += table.remarks
            return studies
    return None
