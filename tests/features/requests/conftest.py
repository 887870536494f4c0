from tests.features.entities.conftest import kg, lab  # noqa: F401
