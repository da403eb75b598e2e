# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Tri-training
#
# **If two classifiers agree on a target text, can they teach a third?** The paper reviews this method and does not run
# it.
#
# Tri-training ([Zhou and Li, 2005](https://doi.org/10.1109/TKDE.2005.186)) fits three classifiers, each on a bootstrap
# sample of the source. In each iteration, the target texts on which two of them agree become *pseudo-labelled* training
# data for the third. Let $e_t$ be the error rate of those two on the source texts on which they agree, and $n_t$ the
# number of pseudo-labels, in iteration $t$. The third classifier is trained again only if
#
# $$e_t < e_{t-1}, \qquad n_t > n_{t-1}, \qquad e_t\, n_t < e_{t-1}\, n_{t-1},$$
#
# so that it gets more pseudo-labels, of which fewer are expected to be wrong. If there are too many for the last
# inequality, they are subsampled. Training ends when no classifier changes, and the majority of the three predicts.

# %% [markdown]
# ## Parameters
#
# These are for the run on a whole dataset, further down. The defaults are those of the stored records, and were fixed
# before any run.

# %% tags=["remove-cell"]
from typing import Optional, Union  # papermill cannot read the | of a union

# %% tags=["parameters"]
dataset: str = "marsa"  # a name, or the path of your own file
sources: Union[str, list, None] = None  # a domain, a pool such as SOC+POL, or a list; None for all
targets: Union[str, list, None] = None  # one domain or a list; None for all
seeds: Union[int, list] = [0, 1, 2, 3, 4]  # one seed or a list

# The method
C: Union[float, list] = [1, 0.1, 0.01, 0.001]  # candidates for the SVM's inverse regularisation strength

# The features
max_features: Optional[int] = 5000  # most frequent n-grams kept; None for all
weighting: str = "tfidf"  # tfidf or counts

# The protocol
rule: str = "source"  # model selection among the candidates: source or reverse
per_class: int = 1000  # texts drawn from each class of each domain
oversample: str = "after-split"  # or before-split, which leaks
max_words: Optional[int] = None  # truncate each text to this many words
target_positive: float = 0.5  # positive prevalence of the target
target_labels: int = 0  # labelled target texts that are added to the source
sampling: str = "standard"  # standard, by-hashtag or, on amazon, resampled
columns: Optional[str] = None  # for your own file: which columns to read, as the manual shows
labels: Optional[str] = None  # for your own file: what its labels mean, as the manual shows
domains: Optional[str] = None  # for your own file: which of its domains to use; None for all

# %% [markdown]
# ## The method
#
# It is all in this notebook, as [the template's](template.ipynb) is. First, the three inequalities.

# %%
import math

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import LinearSVC
from sklearn.utils import resample

from dasent import SVM, Study, Tfidf, Tuned, compare, lesson
from dasent.notebook import open_study
from dasent.report import figures, tables


def count_pseudo_labels(available, error, last_error, last_count):
    """Return the largest number of pseudo-labels that satisfies the inequalities, or 0 if none does."""
    if error >= last_error:
        return 0
    last_count = last_count or math.floor(error / (last_error - error) + 1)  # the first iteration has no last count
    count = min(available, math.ceil(last_error * last_count / error - 1)) if error else available
    return count if count > last_count else 0


# %% [markdown]
# Then the ensemble. Its members are linear SVMs.


# %%
class TriTraining(ClassifierMixin, BaseEstimator):
    def __init__(self, C=1.0, random_state=0):
        self.C, self.random_state = C, random_state

    def fit_member(self, X, y):
        return LinearSVC(C=self.C, dual=False).fit(X, y)

    def fit(self, X, y, *, X_target):
        random = np.random.RandomState(self.random_state)
        self.members_ = [self.fit_member(*resample(X, y, stratify=y, random_state=random)) for _ in range(3)]
        errors, counts, has_changed = [0.5] * 3, [0] * 3, True
        self.curves_ = {"pseudo-labels": [], "unanimous (%)": []}
        while has_changed:
            on_source, on_target, has_changed = self.predict_members(X), self.predict_members(X_target), False
            self.curves_["pseudo-labels"].append(np.mean(counts))
            self.curves_["unanimous (%)"].append(100 * np.mean(np.ptp(on_target, axis=0) == 0))
            for student, first, second in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
                error = np.mean((on_source[first] != y)[on_source[first] == on_source[second]])
                agreed = np.flatnonzero(on_target[first] == on_target[second])
                if count := count_pseudo_labels(len(agreed), error, errors[student], counts[student]):
                    rows = random.permutation(agreed)[:count]
                    y_both = np.concatenate([y, on_target[first, rows]])
                    self.members_[student] = self.fit_member(sparse.vstack([X, X_target[rows]]), y_both)
                    errors[student], counts[student], has_changed = error, count, True
        return self

    def predict_members(self, X):
        return np.array([member.predict(X) for member in self.members_])

    def predict(self, X):
        return (self.predict_members(X).sum(axis=0) >= 2).astype(int)


# %% [markdown]
# ## One pair by hand
#
# We begin on `demo`, a small corpus of model-written reviews. The *source*, whose labels we may use, is about food.
# The *target*, whose labels we may not use, is about hotels.

# %%
demo = Study("demo", "food", "hotels", per_class=200)
source, target = demo.split("food", seed=0).train, demo.split("hotels", seed=0).train
test = demo.split("hotels", seed=0).test
lesson.examples(demo, source)

# %% [markdown]
# We keep the 400 most frequent n-grams, fit the ensemble, and score it beside a plain SVM.

# %%
tfidf = Tfidf(400)
X, X_target = tfidf.fit_pair(source.X, target.X)
X_test = tfidf.transform(test.X)
small = TriTraining().fit(X, source.y, X_target=X_target)
SVM().fit(X, source.y).score(X_test, test.y), small.score(X_test, test.y)

# %% [markdown]
# For each iteration, this table has the members' mean number of pseudo-labels, and the percentage of the target's texts
# on which all three agree. Iteration 0 has seen only the source.

# %%
pd.DataFrame(small.curves_).rename_axis("iteration").round()

# %% [markdown]
# Does agreement mean that a pseudo-label is correct? The method estimates that on the source. Now that training is
# over, we can check: here is the accuracy of the unanimous predictions on the source, and on the hotels' test texts.


# %%
def score_unanimous(X, y):
    predictions = small.predict_members(X)
    return round(float(np.mean((predictions[0] == y)[np.ptp(predictions, axis=0) == 0])), 2)


score_unanimous(X, source.y), score_unanimous(X_test, test.y)

# %% [markdown]
# The source's estimate is far too optimistic. The members have the same features and nearly the same training texts,
# so under a domain shift they make the same mistakes.

# %% [markdown]
# ## The whole dataset
#
# `Tuned` selects $C$ for each pair and seed on held-out source texts, as it does for the study's own methods. The
# table's other columns have the paper's hyperparameters.

# %% tags=["scores"]
study = open_study("tri-training", globals())
features = Tfidf(max_features, weighting=weighting)
candidates = {"C": np.atleast_1d(C).tolist()}
runs = study.run("tri-training", Tuned(TriTraining(), candidates, rule), features)
tables.beside_the_paper(runs)

# %% [markdown]
# Neither curve needs a target label. Once the members are unanimous, they have nothing more to teach each other.

# %%
figures.curves(runs, "pseudo-labels", "unanimous (%)", step="Iteration")

# %% [markdown]
# ## What it means
#
# A fair baseline is the SVM with the same features and the same candidates. `compare` gives the difference in accuracy,
# its 95% interval and its p-value. If the interval contains zero, these runs do not show a difference.

# %% tags=["scores"]
baseline = study.run("svm", SVM(C), features)
compare(runs, baseline) if runs else "not run"

# %% [markdown]
# Tri-training was designed for unlabelled texts from the same distribution as the labelled ones. It relies on members
# that err independently, which bootstrap samples of one source hardly give.
# [Self-training](self-train-marsa.ipynb) has an ensemble whose members differ in their features.
#
# **One change to try.** Set `C = 0.01`. The members then make more errors on the source. How many pseudo-labels do the
# inequalities allow?
