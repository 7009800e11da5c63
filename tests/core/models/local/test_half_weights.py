import copy
import weakref

import pytest
import torch

from emorag.core.models.local.half_weights import computing_in_float32, mapped_model


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
@pytest.mark.parametrize(("ids", "error"), [([3, 1, 4], 1e-5), ([3], 0.03)])
def test_a_model_answers_as_if_widened_and_keeps_its_matrices_narrow(dtype, ids, error):
    torch.manual_seed(0)
    layers = torch.nn.Embedding(5, 512), torch.nn.LayerNorm(512), torch.nn.Linear(512, 3000)
    model = torch.nn.Sequential(*layers).to(dtype)
    wide, narrow = copy.deepcopy(model).float(), computing_in_float32(model)
    ids = torch.tensor([ids])
    torch.testing.assert_close(narrow(ids), wide(ids), atol=error, rtol=0)
    assert torch.equal(narrow[2].weight, wide[2].weight)
    widened = sum(each.numel() for each in narrow.parameters())
    assert (widened < 5000) == (dtype != torch.float32)


def test_a_model_is_kept_until_another_is_asked_for():
    def loader(name, **options):
        return torch.nn.Sequential(torch.nn.Linear(2, 2))

    first = weakref.ref(mapped_model(loader, "first", "SETTING"))
    assert mapped_model(loader, "first", "SETTING") is first()
    mapped_model(loader, "second", "SETTING")
    assert first() is None
