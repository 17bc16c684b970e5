import numpy as np
import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def quiet_numpy():
    """NaN and infinity are values here, so the engine turns numpy's warnings off. So do the tests."""
    with np.errstate(all="ignore"):
        yield
