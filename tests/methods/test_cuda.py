"""The encoders on a real GPU, at the precision that it uses. Without one, these tests are skipped."""

import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from dasent import BertALDA, BertDANN, FineTune  # noqa: E402
from dasent.methods._torch import encoder  # noqa: E402

pytestmark = [pytest.mark.torch, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")]


@pytest.fixture
def bert(tiny_bert, tmp_path):
    """An encoder whose heads are as wide as BERT's, since a GPU chooses its kernels by that width."""
    config = transformers.AutoConfig.from_pretrained(tiny_bert, hidden_size=128, intermediate_size=256)
    torch.manual_seed(0)
    for part in (transformers.BertModel(config), transformers.AutoTokenizer.from_pretrained(tiny_bert)):
        part.save_pretrained(tmp_path / "bert")
    return str(tmp_path / "bert")


@pytest.mark.parametrize("pooling", ["mean", "pooler"])
def test_half_precision_matches_cpu_vectors_and_gradients(bert, reviews, monkeypatch, pooling):
    def compute_outputs(device):
        model = encoder.Encoder(bert, pooling=pooling, device=device).eval()
        vectors = model(model.tokenize(reviews.text[:24].tolist())).cpu()
        torch.manual_seed(0)
        vectors.backward(torch.randn_like(vectors))
        return vectors, torch.cat([w.grad.ravel().cpu() for w in model.parameters() if w.grad is not None])

    on_gpu = compute_outputs("cuda")
    monkeypatch.setattr(encoder, "get_half_dtype", lambda device: None)
    for half, single in zip(on_gpu, compute_outputs("cpu"), strict=True):
        assert 0 < (half - single).norm() / single.norm() < 0.005


@pytest.mark.parametrize("cls", [FineTune, BertDANN, BertALDA])
def test_each_method_trains_on_gpu_by_default(tiny_bert, reviews, cls):
    texts, y = reviews.text[:60], reviews.label[:60]
    model = cls(tiny_bert, epochs=60, learning_rate=5e-4, batch_size=12).fit(texts, y, X_target=texts)
    assert model.score(texts, y) > 0.8
    assert model.device_ == f"{torch.cuda.get_device_name()} in float16"
