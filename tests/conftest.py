import importlib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

SHARED = Path(__file__).resolve().parents[2] / "shared"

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


@pytest.fixture(scope="session")
def shared():
    """The folder of public recordings and reference files that may lie beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("the public recordings and reference files are not in ../shared")
    return SHARED
