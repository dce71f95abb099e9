from tests.prediction.conftest import results  # noqa: F401
