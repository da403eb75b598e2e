"""Calibration and interval coverage, by simulation."""

import numpy as np
import pytest

from dasent.labelling import checking


def simulate_scores(random, count, prevalence=0.5, offset=0.0):
    y = (random.rand(count) < prevalence).astype(int)
    return (random.normal(y - 0.5, 0.6) + offset)[:, None], y


def test_threshold_removes_score_offset():
    calibration = checking.Calibration(*simulate_scores(np.random.RandomState(0), 200, offset=1.0))
    assert 0.8 < calibration.thresholds[0] < 1.2 and calibration.is_correct.mean() > 0.75


def test_accuracy_uses_held_out_thresholds(monkeypatch):
    # Thresholds that were fitted on the row with score 0.5 would classify it correctly.
    monkeypatch.setattr(checking, "fit_thresholds", lambda scores, _: np.array([0 if 0.5 in scores else 1]))
    assert not checking.Calibration(np.r_[0.5, [2, -2] * 10][:, None], np.r_[1, [1, 0] * 10]).is_correct[0]


def test_probability_is_calibrated():
    random, errors = np.random.RandomState(0), []
    for _ in range(10):
        calibration = checking.Calibration(*simulate_scores(random, 200))
        scores, y = simulate_scores(random, 4000)
        probabilities = calibration.predict_probability(scores := scores - calibration.thresholds)
        residuals = probabilities - (checking.predict_classes(scores) == y)
        errors.append(residuals[np.argsort(probabilities)].reshape(4, -1).mean(axis=1))
    assert np.abs(np.mean(errors, axis=0)).max() < 0.06


def test_probability_is_below_one_with_no_errors():
    scores = np.linspace(1, 2, 20)[:, None] * np.array([1, -1] * 10)[:, None]
    assert 0.9 < checking.Calibration(scores, (scores[:, 0] > 0).astype(int)).predict_probability(scores).max() < 1


@pytest.mark.parametrize(
    ("prevalence", "inside_count", "outside_count", "offset"),
    [(0.3, 50, 0, 0), (0.1, 15, 85, 0), (0.8, 0, 100, 0), (0.4, 15, 85, 0.2)],
    ids=["whole file", "rare class in a topic", "later month", "topic with biased scores"],
)
def test_prevalence_interval_coverage(prevalence, inside_count, outside_count, offset):
    random, intervals = np.random.RandomState(0), []
    for _ in range(100):
        (scores, y), (other_scores, other_y) = (
            simulate_scores(random, 500, prevalence, offset),
            simulate_scores(random, outside_count),
        )
        predicted = checking.predict_classes(scores)
        inside = checking.count_confusions(y[:inside_count], predicted[:inside_count])
        outside = checking.count_confusions(other_y, checking.predict_classes(other_scores))
        intervals.append(checking.estimate_prevalence(predicted, inside, outside)[1])
    _, low, high = np.transpose(intervals)
    assert np.mean((low <= 100 * prevalence) & (100 * prevalence <= high)) >= 0.9 and np.mean(high - low) < 45


def test_wilson_interval_coverage():
    intervals = map(checking.estimate_proportion, np.random.RandomState(0).rand(300, 60) < 0.2)
    assert 0.92 < np.mean([interval.low <= 20 <= interval.high for interval in intervals]) < 0.99
