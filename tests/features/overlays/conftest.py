from tests.features.mounts.conftest import bio, ours  # noqa: F401
