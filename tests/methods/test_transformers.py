import platform
import shutil
from pathlib import Path

import numpy as np
import psutil
import pytest
from factories import compute_records

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from torch.optim.optimizer import register_optimizer_step_pre_hook  # noqa: E402

from dasent import BertALDA, BertDANN, DasentError, FineTune, SelfTrain, Study  # noqa: E402
from dasent.methods._torch import encoder, losses, packed, training  # noqa: E402
from dasent.methods.failures import FIRST_ATTEMPT_PREFIX, PREDICTED_PREVALENCE, is_collapsed  # noqa: E402
from dasent.methods.pretrained import MINILM  # noqa: E402

pytestmark = pytest.mark.torch
GET_HALF_DTYPE = encoder.get_half_dtype


@pytest.fixture(autouse=True)
def single_precision(monkeypatch):
    """These tests give the same results whether or not the processor has bfloat16."""
    monkeypatch.setattr(encoder, "get_half_dtype", lambda device: None)


def mock_prevalences(monkeypatch, *prevalences):
    """Make each successive call of `Network.compute_scores` predict the next of these positive prevalences."""
    remaining = iter(prevalences)
    monkeypatch.setattr(
        training.Network, "compute_scores", lambda _, texts: next(remaining) * len(texts) - np.arange(len(texts))
    )


def make_batch(logits=None):
    torch.manual_seed(0)
    features = torch.randn(6, 4, requires_grad=True)
    logits = torch.randn(6, 2) * 9 if logits is None else logits
    return losses.Batch(features, logits.requires_grad_(), torch.tensor([0, 1, 1]), torch.nn.Linear(4, 2), 0.5)


def test_alda_losses_match_reference_implementation(reference):
    case_data = reference("alda")
    tensors = [torch.tensor(case_data[name]) for name in ("discriminator_scores", "classifier_logits", "y_source")]
    actual, _ = losses.compute_alda_losses(losses.Batch(*tensors, lambda scores: scores, 1.0), case_data["threshold"])
    assert {name: actual[name].item() for name in case_data["expected"]} == pytest.approx(
        case_data["expected"], abs=1e-6
    )


@pytest.mark.parametrize(
    ("step", "name"),
    [(losses.compute_dann_losses, "domain"), (lambda b: losses.compute_alda_losses(b, 0.9), "adversarial")],
)
def test_descent_trains_discriminator_and_reverses_feature_gradient(step, name):
    def compute_loss_after_step(select_weights):
        b = make_batch()
        step(b)[0][name].backward()
        with torch.no_grad():
            for weight in select_weights(b):
                weight -= 0.01 * weight.grad
        return step(b)[0][name].item()

    assert (
        compute_loss_after_step(lambda b: b.discriminator.parameters())
        < compute_loss_after_step(lambda b: [])
        < compute_loss_after_step(lambda b: [b.features])
    )


def test_gradient_reversal_scales_gradient_and_keeps_values():
    x = torch.tensor([1.0, -2.0], requires_grad=True)
    reversed_ = losses.reverse_gradient(x, 0.25)
    reversed_.sum().backward()
    assert torch.equal(reversed_, x) and x.grad.tolist() == [-0.25, -0.25]


def test_regulariser_updates_only_discriminator():
    b = make_batch()
    losses.compute_alda_losses(b, 0.9)[0]["regulariser"].backward()
    assert b.features.grad is None and b.logits.grad is None and b.discriminator.weight.grad.any()


def test_losses_are_finite_without_confident_target_rows():
    b = make_batch(torch.zeros(6, 2))
    actual, _ = losses.compute_alda_losses(b, 0.9)
    sum(actual.values()).backward()
    assert actual["corrected"] == 0 and b.logits.grad.isfinite().all() and b.features.grad.isfinite().all()


@pytest.mark.parametrize(("recipe", "step"), [("program", 0.1 / (0.001**0.5 + 1e-6)), ("stable", 1 / (1 + 1e-6))])
def test_only_stable_recipe_has_bias_correction(tiny_bert, recipe, step):
    network = training.Network(encoder.Encoder(tiny_bert, device="cpu"), 1)
    optimiser, weight = network.create_optimiser(0.01, recipe == "stable"), network.classifier.weight
    before, weight.grad = weight.detach().clone(), torch.ones_like(weight)
    optimiser.step()
    torch.testing.assert_close(weight.detach(), before * (1 - 0.01 * 0.005) - 0.01 * step)
    assert optimiser.param_groups[1]["lr"] == pytest.approx(0.1)


@pytest.mark.parametrize(("options", "epochs", "weight"), [({}, 5, 0.1), ({"recipe": "program"}, 10, 1)])
def test_recipe_sets_epochs_weight_and_clipping(tiny_bert, reviews, monkeypatch, options, epochs, weight):
    strengths, norms, dann = [], [], losses.compute_dann_losses

    def scale_losses(batch):
        strengths.append(batch.strength)
        actual, is_source = dann(batch)
        return {name: 1000 * loss for name, loss in actual.items()}, is_source

    def record_norm(optimiser, *_):
        norms.append(
            torch.nn.utils.get_total_norm(
                [w.grad for g in optimiser.param_groups for w in g["params"] if w.grad is not None]
            )
        )

    monkeypatch.setattr(losses, "compute_dann_losses", scale_losses)
    mock_prevalences(monkeypatch, *[0.5] * epochs)
    with register_optimizer_step_pre_hook(record_norm):
        BertDANN(tiny_bert, device="cpu", **options).fit(
            reviews.text[:8], reviews.label[:8], X_target=reviews.text[60:68]
        )
    assert strengths == pytest.approx([weight * losses.compute_ramp(step / epochs) for step in range(epochs)])
    assert max(norms) == pytest.approx(1) if weight < 1 else max(norms) > 10


@pytest.mark.parametrize("pooling", ["mean", "pooler"])
def test_packed_training_matches_stock_model(tiny_bert, reviews, monkeypatch, pooling):
    """Packed texts, recomputation and a cut embedding table, against the stock model on padded batches."""
    monkeypatch.setattr(packed, "MAX_STORED_TOKENS", 100)
    monkeypatch.setattr(torch.nn.functional, "dropout", lambda x, *_, **__: x)
    monkeypatch.setattr(packed, "sample_dropout_mask", lambda count, _: torch.ones(count))
    texts, y = reviews.text.tolist(), reviews.label.to_numpy()

    def compute_scores(is_optimized):
        torch.manual_seed(0)
        model = encoder.Encoder(tiny_bert, pooling=pooling, device="cpu")
        source, target = model.tokenize(texts[:24]), model.tokenize(texts[60:84])
        if is_optimized:
            model.train_only(source + target)
        else:
            model.packed = False
            model.model = transformers.AutoModel.from_pretrained(tiny_bert, attn_implementation="eager")
        torch.manual_seed(0)
        network = training.Network(model, 2).double()
        before = network.compute_scores(model.tokenize(texts[120:]))
        options = {"epochs": 2, "batch_size": 8, "learning_rate": 1e-3, "seed": 0, "bias_correction": False}
        list(
            training.train_network(
                network, lambda b: losses.compute_alda_losses(b, 0.5), source, y[:24], target, **options
            )
        )
        return before, network.compute_scores(
            model.tokenize(texts[120:])
        )  # of a third domain, with tokens never trained

    (before, ours), (_, stock) = compute_scores(True), compute_scores(False)
    np.testing.assert_allclose(ours, stock, atol=1e-8)
    assert np.abs(ours - before).max() > 0.005


@pytest.mark.parametrize("pooling", ["mean", "pooler"])
def test_bfloat16_matches_float32_vectors_and_gradients(tiny_bert, reviews, monkeypatch, pooling):
    def compute_outputs(half):
        monkeypatch.setattr(encoder, "get_half_dtype", lambda device: half)
        model = encoder.Encoder(tiny_bert, pooling=pooling, device="cpu").train()
        torch.manual_seed(0)
        vectors = model(model.tokenize(reviews.text[:24].tolist()))
        vectors.backward(torch.randn_like(vectors))
        assert {weight.dtype for weight in model.parameters()} == {vectors.dtype} == {torch.float32}
        return vectors, torch.cat([weight.grad.ravel() for weight in model.parameters() if weight.grad is not None])

    for half, single in zip(compute_outputs(torch.bfloat16), compute_outputs(None), strict=True):
        assert 0 < (half - single).norm() / single.norm() < 0.02


@pytest.mark.parametrize(
    ("flag", "half"), [("avx512_bf16", torch.bfloat16), ("amx_bf16", torch.bfloat16), ("avx2", None)]
)
def test_bfloat16_requires_processor_support(monkeypatch, flag, half):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {flag: True})
    assert GET_HALF_DTYPE(torch.device("cpu")) == half


@pytest.mark.parametrize("rate", [0, 0.1, 0.5])
def test_dropout_mask_has_expected_rate_and_follows_torch_seed(rate):
    torch.manual_seed(0)
    first, second = (packed.sample_dropout_mask(400_001, rate) for _ in range(2))
    assert len(first) == 400_001 and first.mean() == pytest.approx(1, abs=0.005)
    assert (first == 0).float().mean() == pytest.approx(rate, abs=0.003)
    for a, b in ((first, second), (first[1:], first[:-1])):  # independent between masks and between neighbours
        assert ((a == 0) & (b == 0)).float().mean() == pytest.approx(rate**2, abs=0.003)
    torch.manual_seed(0)
    assert torch.equal(packed.sample_dropout_mask(400_001, rate), first)


@pytest.mark.parametrize("disabled", ["hidden_dropout_prob", "attention_probs_dropout_prob"])
def test_dropout_variance_matches_stock_model(tiny_bert, tmp_path, reviews, disabled):
    directory = shutil.copytree(tiny_bert, tmp_path / "encoder")
    stock = transformers.AutoModel.from_pretrained(tiny_bert, **{disabled: 0.0})
    stock.save_pretrained(directory)
    torch.manual_seed(0)
    ours = encoder.Encoder(str(directory), device="cpu").train()
    tokens = ours.tokenize([reviews.text[0]]) * 1000
    with torch.no_grad():
        expected = stock.train()(torch.tensor(tokens)).last_hidden_state.mean(1).std(0).mean().item()
        assert ours(tokens).std(0).mean().item() == pytest.approx(expected, rel=0.05) and expected > 1e-5


def test_recomputed_layer_reuses_dropout_mask(tiny_bert, reviews, monkeypatch):

    def compute_scores(kept):
        monkeypatch.setattr(packed, "MAX_STORED_TOKENS", kept)
        model = BertDANN(tiny_bert, epochs=2, learning_rate=1e-3, batch_size=8, device="cpu")
        model.fit(reviews.text[:16], reviews.label[:16], X_target=reviews.text[60:76], X_watch=reviews.text[120:])
        return model.watched_

    np.testing.assert_array_equal(compute_scores(0), compute_scores(10**6))


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has malloc_trim")
def test_large_batch_releases_freed_memory(tiny_bert, reviews, monkeypatch):
    def get_resident_megabytes():
        return psutil.Process().memory_info().rss / 1e6

    monkeypatch.setattr(packed, "MAX_STORED_TOKENS", 10)
    model = encoder.Encoder(tiny_bert, device="cpu")
    tokens = model.tokenize(reviews.text[:8].tolist())
    blocks = [torch.ones(25_000) for _ in range(2000)]  # 200 MB
    blocks = blocks[::20]  # the few that remain fragment the heap
    before = get_resident_megabytes()
    model(tokens)
    assert get_resident_megabytes() < before - 100


@pytest.mark.parametrize("cls", [FineTune, BertDANN, BertALDA])
def test_each_method_learns_with_empty_and_long_texts(tiny_bert, reviews, cls):
    texts, y = [*reviews.text[:58], "", "ممتاز " * 500], reviews.label[:60]
    model = cls(tiny_bert, epochs=60, learning_rate=5e-4, batch_size=12).fit(texts, y, X_target=["", *texts[:58]])
    assert model.score(texts, y) > 0.8


def test_embedding_variance_is_scale_invariant():
    vectors = torch.tensor([[3.0, 4.0], [3.0, -4.0]])
    assert [
        training.compute_embedding_variance(v).item() for v in (vectors, 9 * vectors, vectors[[0, 0]])
    ] == pytest.approx([64, 64, 0])


@pytest.mark.parametrize("cls", [BertDANN, BertALDA])
def test_collapsed_encoder_is_recorded_and_refuses_to_predict(tiny_bert, tmp_path, cls):
    constant = transformers.AutoModel.from_pretrained(tiny_bert)
    last = constant.encoder.layer[-1].output.LayerNorm
    last.weight.data.zero_(), last.bias.data.fill_(1)
    shutil.copytree(tiny_bert, tmp_path / "constant")
    constant.save_pretrained(tmp_path / "constant")
    model = cls(str(tmp_path / "constant"), epochs=1)
    method = "bert-dann" if cls is BertDANN else "bert-alda"
    [run] = Study("demo", "food", "hotels", per_class=40).run(method, model)
    assert is_collapsed(run.curves) and FIRST_ATTEMPT_PREFIX + PREDICTED_PREVALENCE in run.curves
    assert len(run.curves["test accuracy"]) == 1
    with pytest.raises(DasentError, match=r"collapsed.*Lower learning_rate from 2e-05"):
        model.predict(["ممتاز"])


def test_watched_texts_do_not_affect_training(tiny_bert):
    model = FineTune(tiny_bert, epochs=3, learning_rate=0.01)
    studies = [Study("demo", "food", targets, per_class=40) for targets in ("phones", None)]
    single, shared = (compute_records(study, "finetune", model)[-1] for study in studies)
    assert (single.predictions, single.curves) == (shared.predictions, shared.curves)
    assert shared.predictions == "".join(map(str, model.predict(studies[1].split("phones", 0).test.X)))
    assert shared.curves["test accuracy"][-1] == pytest.approx(shared.accuracy)


def test_changed_encoder_files_invalidate_record(tiny_bert, tmp_path, capsys):
    directory = shutil.copytree(tiny_bert, tmp_path / "encoder")
    for edit, computed in (("", 1), ("", 0), ("\n", 1)):
        with Path(directory, "config.json").open("a") as file:
            file.write(edit)
        Study("demo", "food", "hotels", per_class=10).run("self-train", SelfTrain(encoder=str(directory)))
        assert f"computed {computed}" in capsys.readouterr().out


@pytest.mark.parametrize("cls", [BertDANN, BertALDA])
def test_single_class_prediction_is_recorded_and_refused(tiny_bert, reviews, monkeypatch, cls):
    monkeypatch.setattr(training.Network, "compute_scores", lambda self, tokens: np.r_[-1, np.ones(len(tokens) - 1)])
    model = cls(tiny_bert, epochs=2, pooling="mean").fit(
        reviews.text[:8], reviews.label[:8], X_target=reviews.text[60:110]
    )
    assert model.curves_[PREDICTED_PREVALENCE] == [98, 98]
    with pytest.raises(DasentError, match="single-class prediction: 98%"):
        model.predict(["ممتاز"])


@pytest.mark.parametrize("cls", [BertDANN, BertALDA])
@pytest.mark.parametrize(
    ("recipe", "prevalences", "weights"),
    [("stable", [0.5, 1, 0.25, 0.5], [0.1, 0.01]), ("stable", [1, 0.5], [0.1]), ("program", [0.5, 1], [1])],
)
def test_only_failed_stable_training_is_retried(tiny_bert, reviews, monkeypatch, cls, recipe, prevalences, weights):
    strengths, step = [], cls._compute_losses
    monkeypatch.setattr(
        cls, "_compute_losses", lambda self, batch: strengths.append(batch.strength) or step(self, batch)
    )
    mock_prevalences(monkeypatch, *prevalences)
    model = cls(tiny_bert, recipe=recipe, epochs=2, pooling="mean", learning_rate=0.001)
    model.fit(reviews.text[:8], reviews.label[:8], X_target=reviews.text[60:68])

    assert strengths == pytest.approx([weight * losses.compute_ramp(done) for weight in weights for done in (0, 0.5)])
    assert model.curves_[PREDICTED_PREVALENCE] == [100 * prevalence for prevalence in prevalences[-2:]]
    assert (FIRST_ATTEMPT_PREFIX + PREDICTED_PREVALENCE in model.curves_) == (len(weights) == 2)
    if len(weights) == 2:
        assert model.curves_[FIRST_ATTEMPT_PREFIX + PREDICTED_PREVALENCE] == [50, 100]
        # The first step has the same loss, so the second try began from the pretrained weights and the same seed.
        assert model.curves_["sentiment loss"][0] == model.curves_[FIRST_ATTEMPT_PREFIX + "sentiment loss"][0]


@pytest.mark.parametrize("cls", [FineTune, BertALDA, SelfTrain])
def test_encoder_model_round_trips_through_joblib(arabert_directory, reviews, in_new_process, monkeypatch, cls):
    monkeypatch.setattr(encoder, "get_half_dtype", GET_HALF_DTYPE)
    options = {} if cls is SelfTrain else {"epochs": 30, "learning_rate": 1e-3, "batch_size": 20, "pooling": "mean"}
    model = cls(encoder=arabert_directory, **options).fit(
        reviews.text[:40], reviews.label[:40], X_target=reviews.text[:60]
    )
    texts = reviews.text[120:].tolist()
    np.testing.assert_allclose(in_new_process(model, texts), model.decision_function(texts), atol=1e-5)


@pytest.mark.parametrize(
    ("parameters", "message"), [({"device": "abacus"}, "device"), ({"max_tokens": 999}, "at most 128")]
)
def test_invalid_device_and_length_are_rejected(tiny_bert, parameters, message):
    with pytest.raises(DasentError, match=message):
        FineTune(tiny_bert, **parameters).fit(["حلو", "سيء"], [1, 0])


@pytest.mark.parametrize("family", ["XLMRoberta", "DistilBert"])
def test_other_architectures_match_stock_outputs_and_train(tiny_bert, tmp_path, reviews, family):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_bert)
    size = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "pad_token_id": 0}
    model = getattr(transformers, f"{family}Model")(
        getattr(transformers, f"{family}Config")(vocab_size=len(tokenizer), **size)
    )
    for part in (tokenizer, model):
        part.save_pretrained(tmp_path)
    ours = encoder.Encoder(str(tmp_path), device="cpu")
    tokens = ours.tokenize(reviews.text[:4].tolist())
    expected = [model.eval()(torch.tensor([row])).last_hidden_state[0].mean(0) for row in tokens]
    torch.testing.assert_close(ours.embed(tokens), torch.stack(expected))
    assert len(FineTune(str(tmp_path), epochs=1).fit(reviews.text[:8], reviews.label[:8]).predict(["حلو"])) == 1


@pytest.mark.slow
def test_real_minilm_learns_sentiment(reviews):
    X, y = reviews.text[:32], reviews.label[:32]
    model = FineTune(MINILM, epochs=2, batch_size=8, learning_rate=1e-4).fit(X, y)
    assert model.score(reviews.text[60:120], reviews.label[60:120]) > 0.65
