"""An encoder is loaded completely, with its own preprocessing, or is refused by name."""

import shutil

import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from safetensors.torch import load_file, save_file  # noqa: E402

from dasent import DasentError  # noqa: E402
from dasent.methods._torch.encoder import Encoder  # noqa: E402
from dasent.methods.pretrained import LABSE  # noqa: E402


@pytest.fixture
def copy(tiny_bert, tmp_path):
    return lambda name="broken": shutil.copytree(tiny_bert, tmp_path / name)


def change_weights(directory, change):
    save_file(change(load_file(directory / "model.safetensors")), directory / "changed")
    (directory / "changed").replace(directory / "model.safetensors")


def drop_weights(part):
    return lambda weights: {name: weight for name, weight in weights.items() if part not in name}


@pytest.mark.parametrize(
    "change",
    [
        drop_weights("layer.1."),
        lambda weights: {f"other.{name}": weight for name, weight in weights.items()},
        lambda weights: weights | {"embeddings.LayerNorm.bias": torch.zeros(3)},
    ],
    ids=["missing", "renamed", "reshaped"],
)
def test_weights_are_never_randomly_initialized(copy, change):
    change_weights(directory := copy(), change)
    with pytest.raises(DasentError, match=r"broken' is incomplete: \d+ of its weights"):
        Encoder(str(directory))


def test_an_absent_pooler_is_refused_only_where_it_is_used(copy):
    change_weights(directory := copy("LaBSE"), drop_weights("pooler"))
    with pytest.raises(DasentError, match="LaBSE' has no weights for a pooled output: set pooling to mean"):
        Encoder(str(directory))
    assert Encoder(str(directory), pooling="mean").embed([[2, 3]]).shape == (1, 16)


@pytest.mark.parametrize("pattern", ["tokenizer*", "tokenizer.json"])
def test_a_directory_with_no_vocabulary_is_refused(copy, pattern):
    for path in (directory := copy()).glob(pattern):
        path.unlink()
    with pytest.raises(DasentError, match="broken' is incomplete: it has no tokenizer files"):
        Encoder(str(directory))


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json"])
def test_a_git_lfs_pointer_is_named(copy, name):
    ((directory := copy()) / name).write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n")
    with pytest.raises(DasentError, match=f"{name} is a Git LFS pointer"):
        Encoder(str(directory))


def test_an_encoder_that_cannot_load_is_not_replaced(copy, tmp_path):
    weights = copy() / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:5000])
    for directory in (weights.parent, tmp_path / "nothing"):
        with pytest.raises(DasentError, match=f"(?s)Cannot load the encoder.*-p encoder {LABSE}"):
            Encoder(str(directory))


@pytest.mark.parametrize(
    ("name", "same_as", "pooled"),
    [
        ("bert-base-arabertv02", "ممتاز [رابط]", True),
        ("models--aubmindlab--bert-base-arabertv02/snapshots/016fb9d", "ممتاز [رابط]", True),
        ("BERT-base-arabertv02-twitter-finetuned", "ممتاز [رابط] 😀", True),
        ("Arabert-all-nli-triplet-Matryoshka", "ممتاز [رابط]", False),
        ("araelectra-base-discriminator", "ممتاز [رابط]", False),
        ("bert-base-arabertv02/../LaBSE", "مُمتاز https://example.org 😀", True),
        ("other", "مُمتاز https://example.org 😀", False),
    ],
)
def test_the_name_gives_the_preprocessing_and_the_pooling(copy, tmp_path, name, same_as, pooled):
    pytest.importorskip("arabert")
    encoder = Encoder(str(copy(name)))
    assert encoder.tokenize(["مُمتاز https://example.org 😀"]) == [encoder.tokenizer(same_as)["input_ids"]]
    assert encoder.pooled == pooled


def test_segmented_vocabulary_selects_farasa(copy, monkeypatch):
    pytest.importorskip("arabert")
    tokenizer = transformers.AutoTokenizer.from_pretrained(directory := copy("my-arabert"))
    tokenizer.add_tokens(["ال+"])
    tokenizer.save_pretrained(directory)
    monkeypatch.setattr(shutil, "which", lambda program: None)
    with pytest.raises(DasentError, match="needs Java"):
        Encoder(str(directory))


def test_missing_directory_is_named(tmp_path):
    with pytest.raises(DasentError, match=r"there is no directory \S*mistyped\.\n"):
        Encoder(str(tmp_path / "mistyped"))


def test_encoder_decoder_is_refused(copy):
    config = transformers.T5Config(vocab_size=2000, d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2)
    transformers.T5Model(config).save_pretrained(directory := copy("t5"))
    with pytest.raises(DasentError, match=r"encoder-decoder \(t5\)"):
        Encoder(str(directory))


@pytest.mark.parametrize("name", ["bert-base-arabert", "bert-base-arabertv2-mine"])
@pytest.mark.parametrize(("java", "message"), [(None, "needs Java"), ("java", "Farasa does not work")])
def test_an_arabert_that_needs_farasa_is_refused_without_it(copy, monkeypatch, name, java, message):
    class Failed:
        """Farasa after a failed download."""

        def __init__(self, **options):
            pass

        def segment(self, text):
            return ""

    monkeypatch.setattr(pytest.importorskip("farasa.segmenter"), "FarasaSegmenter", Failed)
    monkeypatch.setattr(shutil, "which", lambda program: java)
    with pytest.raises(DasentError, match=message):
        Encoder(str(copy(name)))
