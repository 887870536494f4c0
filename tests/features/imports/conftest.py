from tests.features.runs.conftest import code  # noqa: F401
