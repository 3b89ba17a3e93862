import importlib

import pytest
from hypothesis import HealthCheck, settings

from public_data import SHARED

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--all", action="store_true", help="run the slow tests, and fail on a missing dependency"
    )


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--all"):
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.skip(reason="runs under `python build.py test --all`"))


@pytest.fixture(scope="session")
def need(request):
    """Import an optional dependency. A missing one skips the test, or fails it under --all."""
    return importlib.import_module if request.config.getoption("--all") else pytest.importorskip


class PublicFiles:
    """The public recordings and reference files. Asking for one that is not there skips the test."""

    def __truediv__(self, name):
        if not (SHARED / name).exists():
            pytest.skip(f"{SHARED / name} is missing: see docs/public-data.md")
        return SHARED / name


@pytest.fixture(scope="session")
def shared():
    return PublicFiles()
