"""Fine-tuning LaBSE: our loop beside itself in single precision, Hugging Face's Trainer and the originals' recipe."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from dasent import FineTune, Study
from dasent._utils.errors import import_optional
from dasent.methods.pretrained import LABSE
from dasent_book.benchmark.measure import Measurement, make_row, run_in_subprocess, time_call

_STEPS, _BATCH, _RATE = 3, 32, 2e-5


def _sample_texts(dataset: str) -> tuple[list[str], Any]:
    """A few batches, drawn evenly from the three domains."""
    study = Study(dataset)
    parts = [study.split(domain, 0).train for domain in study.domains]
    rows = [(part.X[i], part.y[i]) for i in range(_STEPS * _BATCH // 3) for part in parts]
    return [text for text, _ in rows], np.array([label for _, label in rows])


def _time_step(train: Callable[[], Any]) -> float:
    """The mean time of a step in the second of two epochs, in which every contender sees the same texts.

    The first pays for loading and for fresh memory, which a real training spreads over 250 steps.
    """
    ends: list[float] = []
    hooks = import_optional("torch.optim.optimizer", "benchmark")
    hooks.register_optimizer_step_post_hook(lambda *_: ends.append(time.perf_counter()))
    train()
    steps = len(ends) // 2
    return (ends[-1] - ends[steps - 1]) / steps


def _time_ours(dataset: str, is_single_precision: bool) -> Measurement:
    torch, encoder = (
        import_optional("torch", "benchmark"),
        import_optional("dasent.methods._torch.encoder", "benchmark"),
    )
    if is_single_precision:
        vars(encoder)["get_half_dtype"] = lambda device: None
    (texts, y), model = _sample_texts(dataset), FineTune(LABSE, epochs=2, learning_rate=_RATE, device="cpu")
    seconds = _time_step(lambda: model.fit(texts, y))
    layers, tokens = model.network_.encoder.model.encoder.layer, model.network_.encoder.tokenize(texts)
    # A forward and a backward pass cost six operations for each weight and token. Of the last layer, only the keys and
    # values are computed for every token, so only those are counted.
    last = layers[-1].attention.self
    weights = sum(weight.numel() for part in (layers[:-1], last.key, last.value) for weight in part.parameters())
    operations = 6 * weights * sum(map(len, tokens)) / _STEPS
    square = torch.rand(2048, 2048, dtype=encoder.get_half_dtype(torch.device("cpu")))
    peak = 2 * 2048**3 / min(time_call(partial(torch.nn.functional.linear, square, square))[0] for _ in range(16))
    return {"seconds": seconds, "share of matmul": 100 * operations / seconds / peak}


def _time_trainer(dataset: str, original: bool) -> Measurement:
    """Trainer at its best and at our precision or, if `original`, as the originals train."""
    torch, transformers = import_optional("torch", "benchmark"), import_optional("transformers", "benchmark")
    from dasent.methods._torch.encoder import get_half_dtype

    padding, optim = ("max_length", "adamw_torch") if original else (False, "adamw_torch_fused")
    (texts, y), tokenizer = _sample_texts(dataset), transformers.AutoTokenizer.from_pretrained(LABSE)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(LABSE)
    rows = [
        {**tokenizer(text, truncation=True, max_length=128, padding=padding), "labels": int(label)}
        for text, label in zip(texts, y, strict=True)
    ]
    with tempfile.TemporaryDirectory() as directory:
        arguments = transformers.TrainingArguments(
            directory,
            per_device_train_batch_size=_BATCH,
            num_train_epochs=2,
            learning_rate=_RATE,
            optim=optim,
            bf16=not original and get_half_dtype(torch.device("cpu")) is not None,
            max_grad_norm=0,  # our fine-tuning does not clip either
            use_cpu=True,
            save_strategy="no",
            report_to=[],
            disable_tqdm=True,
        )
        trainer = transformers.Trainer(model, arguments, train_dataset=rows, processing_class=tokenizer)
        return {"seconds": _time_step(trainer.train)}


def benchmark_encoders() -> list[dict[str, Any]]:
    import_optional("torch", "benchmark")
    rows = []
    for dataset in ("marsa", "lamd-semeval"):
        task, ours = f"LaBSE, one step on {dataset}", run_in_subprocess(_time_ours, dataset, False)
        rows.append(make_row(task, ours, "dasent in single precision", run_in_subprocess(_time_ours, dataset, True)))
        rows.append(make_row(task, ours, "Trainer, same precision", run_in_subprocess(_time_trainer, dataset, False)))
    rows.append(
        make_row(
            "LaBSE, one step on marsa",
            rows[0]["ours"],
            "the originals' recipe",
            run_in_subprocess(_time_trainer, "marsa", True),
        )
    )
    return rows
