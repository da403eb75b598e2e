# %% [markdown]
# # Lab 7: adaptation in practice
#
# **What should you do with a new target?** You will remove a leak, value a method in labels, compare self-training with
# an equal baseline, and estimate a prevalence. Fill in each line marked `your answer here`, and run the check under it.
#
# This lab goes with [unit 7, Adaptation in practice](../course/7-practice.md).

# %% tags=["parameters"]
dataset = "demo"  # model-written and offline; or marsa, lamd or lamd-semeval

# %%
import numpy as np
from scipy import sparse
from sklearn.metrics import balanced_accuracy_score
from sklearn.preprocessing import OneHotEncoder

from dasent import MSDA, SVM, Study, Tfidf
from dasent.course import lab7 as check

study = Study(dataset)
source, target = (study.split(domain, seed=0) for domain in study.domains[:2])
features = Tfidf(1000)
X, X_target = features.fit_pair(source.train.X, target.train.X)
X_test, y, y_test = features.transform(target.test.X), source.train.y, target.test.y

# %% [markdown]
# ## Exercise 1: split by hashtag
#
# We simulate events. Each source text gets one of 60 hashtags, and nine in ten of a hashtag's texts have the same
# sentiment. The classifier's only features are the hashtags, so it can learn nothing that applies to a new event.

# %%
random = np.random.default_rng(0)
event_sentiment = np.where(random.random(len(y)) < 0.9, y, 1 - y)
hashtags = np.array([f"event_{index}" for index in 2 * random.integers(30, size=len(y)) + event_sentiment])
X_hashtags = OneHotEncoder().fit_transform(hashtags[:, None])


def score_split(is_test):
    is_test = np.asarray(is_test)
    predictions = SVM().fit(X_hashtags[~is_test], y[~is_test]).predict(X_hashtags[is_test])
    return balanced_accuracy_score(y[is_test], predictions)


print(f"With a random split, the balanced accuracy is {score_split(np.arange(len(y)) % 5 == 0):.0%}.")

# %% [markdown]
# Write a grouped split. Return a boolean for each text, `True` for a test text, so that about a fifth of the hashtags
# are held out and none is on both sides. `np.unique` and `np.isin` are enough.


# %%
# Exercise 1
def select_test_rows(hashtags):
    # BEGIN SOLUTION: return None
    held_out = np.random.default_rng(0).permutation(np.unique(hashtags))[::5]
    return np.isin(hashtags, held_out)
    # END SOLUTION


# %% tags=["check"]
check.exercise_1(select_test_rows)
print(f"With your split, the balanced accuracy is {score_split(select_test_rows(hashtags)):.0%}.")

# %% [markdown] tags=["solution"]
# No text was on both sides of the random split, and it still leaked. The grouped split shows that the classifier knows
# nothing about new events.

# %% [markdown]
# ## Exercise 2: what a method is worth in labels
#
# Here is a learning curve: the SVM's accuracy when some labelled target texts are added to the source. One draw is
# noisy, so we keep the best accuracy so far, which makes the curve rise.

# %%
label_counts = np.array([count for count in (0, 10, 25, 50, 100, 200, 400) if count <= X_target.shape[0]])
curve = np.maximum.accumulate(
    [
        100 * SVM().fit(sparse.vstack([X, X_target[:count]]), np.r_[y, target.train.y[:count]]).score(X_test, y_test)
        for count in label_counts
    ]
)
for count, accuracy in zip(label_counts, curve, strict=True):
    print(f"{count:3} labels: {accuracy:.1f}%")

# %% [markdown]
# Return the number of labels at which the curve reaches `accuracy`, by linear interpolation.


# %%
# Exercise 2
def estimate_label_count(label_counts, curve, accuracy):
    # BEGIN SOLUTION: return None
    return np.interp(accuracy, curve, label_counts)
    # END SOLUTION


# %% tags=["check"]
check.exercise_2(estimate_label_count)
msda_accuracy = 100 * MSDA().fit(X, y, X_target=X_target).score(X_test, y_test)
label_count = float(estimate_label_count(label_counts, curve, np.clip(msda_accuracy, curve[0], curve[-1])))
print(f"mSDA scores {msda_accuracy:.1f}%, which is worth about {label_count:.0f} labels on this pair.")

# %% [markdown]
# ## Exercise 3: self-training against an equal baseline
#
# A colleague's method has two new parts: character n-grams, and self-training. `scores` holds a classifier's output
# for each target text, where above 0 means positive. Return the indices of the `count` most confident predictions, and
# their pseudo-labels as 0 or 1.


# %%
# Exercise 3
def select_pseudo_labels(scores, count):
    # BEGIN SOLUTION: return None
    indices = np.argsort(-np.abs(scores))[:count]
    return indices, (scores[indices] > 0).astype(int)
    # END SOLUTION


# %% tags=["check"]
check.exercise_3(select_pseudo_labels)
characters = Tfidf(tokens="chars")
rows, target_rows = characters.fit_pair(source.train.X, target.train.X)
test_rows, model = characters.transform(target.test.X), SVM().fit(rows, y)
print(f"Words, source only:         {SVM().fit(X, y).score(X_test, y_test):.1%}")
print(f"Characters, source only:    {model.score(test_rows, y_test):.1%}")
for fraction in (0.2, 0.4, 0.6):
    indices, labels = select_pseudo_labels(model.decision_function(target_rows), int(fraction * target_rows.shape[0]))
    model = SVM().fit(sparse.vstack([rows, target_rows[indices]]), np.r_[y, labels])
print(f"Characters, self-training:  {model.score(test_rows, y_test):.1%}")

# %% [markdown] tags=["solution"]
# Only the difference between the last two lines is adaptation. The difference between the first two comes from the
# features, and needs no target text. Either can be negative.

# %% [markdown]
# ## Exercise 4: estimate a prevalence
#
# A classifier predicts positive for `predicted_fraction` of a target. Its true positive rate is `tpr`, and its false
# positive rate is `fpr`. Return the unit's adjusted estimate of the positive prevalence, clipped to lie from 0 to 1.


# %%
# Exercise 4
def adjust_prevalence(predicted_fraction, tpr, fpr):
    # BEGIN SOLUTION: return None
    return np.clip((predicted_fraction - fpr) / (tpr - fpr), 0, 1)
    # END SOLUTION


# %% tags=["check"]
check.exercise_4(adjust_prevalence)
classifier = SVM().fit(X, y)
sample = np.r_[np.flatnonzero(y_test == 0), np.flatnonzero(y_test == 1)[::4]]  # about a fifth is positive
predicted_fraction = classifier.predict(X_test[sample]).mean()
print(f"True prevalence: {y_test[sample].mean():.0%}. Classify and count: {predicted_fraction:.0%}.")
for name, part in (("source", source.test), ("target", target.train)):
    predictions = classifier.predict(features.transform(part.X))
    rates = predictions[part.y == 1].mean(), predictions[part.y == 0].mean()
    print(f"Adjusted with the rates of labelled {name} texts: {adjust_prevalence(predicted_fraction, *rates):.0%}.")

# %% [markdown] tags=["solution"]
# The adjustment assumes that the two rates are the target's. A domain shift changes them, so rates that were measured
# on the source can leave much of the bias in place.
