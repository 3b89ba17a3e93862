import pytest


@pytest.fixture(scope="session")
def torch(need):
    """PyTorch on one thread, since its idle threads spin when tests share the cores."""
    torch = need("torch")
    need("bcipress.evaluation.models.deep.runtime").braindecode_models()
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield torch
    torch.set_num_threads(before)
