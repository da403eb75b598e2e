"""Training and prediction by `Labeller`."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

from dasent import DasentError, SelfTrain, Study
from dasent.cli.label import label_file
from dasent.datasets.readers import read_demo
from dasent.labelling import collapse
from dasent.labelling.labeller import Labeller
from dasent.labelling.models import Neutrality


def sample_reviews(domain, positive, negative):
    rows = read_demo().query("domain == @domain").drop_duplicates("gloss")
    rows = pd.concat([rows[rows.label == 1][:positive], rows[rows.label == 0][:negative]])
    return rows[["text"]].assign(label=rows.label.map({0: "neg", 1: "pos"})).reset_index(drop=True)


@pytest.fixture
def label(tmp_path):
    def call(source, target, method="self-train", **parameters):
        source.to_csv(tmp_path / "a.csv")
        target.to_csv(tmp_path / "b.csv")
        label_file(method, tmp_path / "a.csv", tmp_path / "b.csv", tmp_path / "out.csv", parameters)
        return pd.read_csv(tmp_path / "out.csv")

    return call


def test_prevalence_is_printed_with_its_denominators(label, capsys):
    target = sample_reviews("hotels", 30, 10)
    is_positive = label(sample_reviews("food", 50, 50), pd.concat([target, target[:10]])).prediction == "pos"
    expected = f"(all) pos 50 {100 * is_positive.mean():.1f} 40 {100 * is_positive[:40].mean():.1f}"
    assert expected in " ".join(capsys.readouterr().out.split())


def test_training_size_is_printed_for_imbalanced_file(label, capsys):
    label(sample_reviews("food", 200, 30), sample_reviews("hotels", 5, 5), "svm")
    assert "Training on 30 positive and 30 negative rows" in capsys.readouterr().out


@pytest.mark.parametrize("method", ["svm", "dann", "darl", "self-train"])
def test_a_small_imbalanced_file_gives_both_classes(label, method):
    output = label(sample_reviews("food", 240, 60), sample_reviews("food", 300, 120).groupby("label").tail(60), method)
    assert (output.prediction == output.label).groupby(output.label).mean().min() > 0.6


def test_a_collapsed_model_writes_nothing(label, tmp_path):
    with pytest.raises(DasentError, match="dann has collapsed"):
        label(sample_reviews("food", 50, 50), sample_reviews("hotels", 20, 20), "dann", learning_rate=1e-6)
    assert not (tmp_path / "out.csv").exists()


def test_single_class_is_refused_only_if_lexicon_disagrees():
    scores = np.linspace(1, 2, 40)
    collapse.check_target("svm", scores, ["ممتاز"] * 38 + ["سيء"] * 2)
    with pytest.raises(DasentError, match="nearly every text positive, though 50%"):
        collapse.check_target("svm", scores, ["ممتاز", "سيء"] * 20)


def test_neutral_is_predicted_where_there_are_enough_neutral_rows(label):
    days, locations = (
        "السبت الأحد الاثنين الثلاثاء الأربعاء الخميس الجمعة".split(),
        "جدة دبي عمان تونس مسقط صنعاء حلب وهران فاس".split(),
    )
    notices = pd.DataFrame({"text": [f"يفتح فرع {p} يوم {d}" for p in locations for d in days], "label": "Neutral"})
    source, target = (
        pd.concat([sample_reviews("food", 60, 60), notices[:55]]),
        pd.concat([sample_reviews("hotels", 20, 20), notices[55:]]),
    )
    output = label(source, target)
    assert ((output.prediction == "Neutral") == (output.label == "Neutral")).mean() > 0.85
    assert set(label(source, target, neutral=False).prediction) == {"pos", "neg"}
    assert set(label(source[:-10], target).prediction) == {"pos", "neg"}


@pytest.mark.parametrize("method", ["svm", "self-train"])
def test_retweets_count_once(label, method):
    source, target = sample_reviews("food", 50, 50), sample_reviews("hotels", 20, 20)
    retweets = pd.DataFrame({"text": [f"RT @user{n}: {target.text[0]} https://t.co/{n}" for n in range(200)]})
    output = label(source, pd.concat([target, retweets]), method)
    assert output.score.tolist() == [*label(source, target, method).score, *[output.score[0]] * 200]


def test_latin_words_and_emoji_count(label):
    source = pd.concat(
        [
            sample_reviews("food", 30, 30),
            pd.DataFrame({"text": ["wa3r", "wa3r bzf", "3yan", "3yan bzf"], "label": ["pos", "pos", "neg", "neg"]}),
        ]
    )
    texts = ["الغرفة excellent", "الغرفة horrible", "😍", "😡", "lfilm wa3r", "lfilm 3yan"]
    assert label(source, pd.DataFrame({"text": texts})).prediction.tolist() == ["pos", "neg"] * 3


def test_lexicon_is_independent_of_label_order():
    source, texts = sample_reviews("food", 50, 50), ["excellent", "horrible"]
    model = SelfTrain().fit(source.text, source.label.map({"pos": "a", "neg": "b"}), X_target=texts)
    assert model.predict(texts).tolist() == ["a", "b"]


@pytest.mark.parametrize("neutral_count", [50, 200])
@pytest.mark.parametrize("prevalence", [0.1, 0.6])
def test_neutral_prevalence_follows_target(neutral_count, prevalence):
    random = np.random.RandomState(0)
    words = ["".join(random.choice(list("bcdfghjklm"), 5)) for _ in range(300)]

    def generate_texts(polar_count, neutral_count):
        polar = random.choice(["good", "bad", "great", "awful", "", ""], polar_count)
        return [" ".join([*random.choice(words, 6), word]) for word in [*polar, *[""] * neutral_count]]

    target = generate_texts(round(1000 * (1 - prevalence)), round(1000 * prevalence))
    model = Neutrality().fit(generate_texts(400, neutral_count), np.arange(400 + neutral_count) >= 400, target)
    assert np.mean(model.compute_scores(target) > 0) == pytest.approx(prevalence, abs=0.1)


def test_checked_rows_are_never_trained_on(label, tmp_path):
    source, target = sample_reviews("food", 50, 50), sample_reviews("hotels", 50, 50)
    target[::3].to_csv(tmp_path / "checked.csv")
    output = label(source, target, checked=tmp_path / "checked.csv")
    shift = output.score - label(source, target).score
    assert abs(shift.mean()) > 0.005 and np.ptp(shift) < 0.003 and output.probability.between(0, 1).all()
    assert label(pd.concat([source, target[::3]]), target, checked=tmp_path / "checked.csv").equals(output)


def test_checked_rows_from_another_file_are_refused(label, tmp_path):
    sample_reviews("phones", 20, 20).to_csv(tmp_path / "checked.csv")
    with pytest.raises(DasentError, match=r"has 0\. 40 of its texts are not in that file"):
        label(sample_reviews("food", 50, 50), sample_reviews("hotels", 30, 30), checked=tmp_path / "checked.csv")


def test_accuracy_counts_neutral_rows_as_errors(tmp_path):
    target = sample_reviews("hotels", 30, 30)
    target.assign(label=target.label.mask(target.index % 2 == 0, "neutral")).to_csv(path := tmp_path / "a.csv")
    assert 25 < Labeller().fit("demo", path, path).accuracy_.value <= 50


def test_encoder_gets_normalized_letters(label, tiny_bert, tmp_path, monkeypatch):
    from dasent.methods._torch.encoder import Encoder

    pytest.importorskip("arabert")
    (directory := tmp_path / "bert-base-arabertv02").symlink_to(tiny_bert)
    texts, tokenize = [], Encoder.tokenize
    monkeypatch.setattr(Encoder, "tokenize", lambda self, batch: texts.extend(batch) or tokenize(self, batch))
    monkeypatch.setattr(collapse, "check_source", lambda *_: None)
    target = pd.read_csv(Path(__file__).parents[1] / "tabular" / "cases" / "presentation-forms.csv")
    label(sample_reviews("food", 5, 5), target, "finetune", encoder=str(directory), epochs=1)
    assert set(texts) & set(target.text) == set(target.text[::2])


def test_a_saved_labeller_labels_later_files_with_the_same_model(label, tmp_path):
    first = label(sample_reviews("food", 50, 50), sample_reviews("hotels", 20, 20))
    joblib.dump(Labeller().fit(tmp_path / "a.csv", tmp_path / "b.csv"), tmp_path / "model")
    first[["text"]][15:25].to_csv(tmp_path / "later.csv")
    joblib.load(tmp_path / "model").label(tmp_path / "later.csv", tmp_path / "later-out.csv")
    assert pd.read_csv(tmp_path / "later-out.csv").score.tolist() == first.score[15:25].tolist()
    with pytest.raises(DasentError, match="one of the inputs"):
        joblib.load(tmp_path / "model").label(tmp_path / "later.csv", tmp_path / "a.csv")


def test_self_training_has_low_prevalence_bias_from_tweets_to_reviews(corpora):
    study = Study("outside", "SOC", "ATT")
    [run] = study.run("self-train", SelfTrain())
    assert run.accuracy > 90 and abs(run.predicted_prevalence - run.labels.count("1") / 10) < 6


def test_finetune_epochs_adds_finetuned_member(tiny_bert):
    source, target = sample_reviews("food", 20, 20), sample_reviews("hotels", 20, 20)
    frozen = SelfTrain(encoder=tiny_bert).fit(source.text, source.label, X_target=target.text)
    tuned = SelfTrain(encoder=tiny_bert, finetune_epochs=2).fit(source.text, source.label, X_target=target.text)
    added = 2 * tuned.decision_function(target.text) - frozen.decision_function(target.text)
    assert len(tuned.finetuned_.curves_["sentiment loss"]) == 2 and added.std() == pytest.approx(1, abs=0.1)
    with pytest.raises(DasentError, match="needs an encoder"):
        SelfTrain(finetune_epochs=1).check_parameters()
