import pytest
import torch

from tests.toys import prepare, random_dataset


def pytest_configure(config):
    config.addinivalue_line("markers", "cuda: needs a CUDA device, and is skipped without one")
    torch.set_num_threads(1)  # the tests' tensors are too small to gain from more


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture go to one process."""
    for item in items:
        group = item.path.parent.name if "built" in item.fixturenames else item.path.name
        item.add_marker(pytest.mark.xdist_group(group))


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("no CUDA device")


@pytest.fixture(scope="session")
def toy_folder(tmp_path_factory):
    return prepare(random_dataset(), tmp_path_factory.mktemp("toy"))


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def device(request):
    return torch.device(request.param)
