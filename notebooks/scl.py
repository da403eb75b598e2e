# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Structural correspondence learning
#
# **Can words that both domains use link the words that only one of them uses?** The paper reviews this method and does
# not run it.
#
# A *pivot* is an n-gram that occurs in both domains and predicts the sentiment. We take those with the highest mutual
# information with the source's labels, as [Blitzer, Dredze and Pereira (2007)](https://aclanthology.org/P07-1056/) do.
# Whether pivot $j$ occurs in text $i$ needs no label, so it can be learnt on both domains. Let $p_{ij}$ be that
# indicator, less its mean, and $u_i$ the text's other features, scaled to length 1. The *pivot predictor* $w_j$ is
#
# $$w_j = \arg\min_w \sum_i \bigl(p_{ij} - w^\top u_i\bigr)^2 + \lVert w \rVert^2 .$$
#
# N-grams that predict the same pivots *correspond*. The matrix $\theta$ holds the first singular vectors of
# $[w_1, w_2, \dots]$, and maps such n-grams to nearby points. A linear SVM is trained on the source's features $x$ and
# their projection together, $[x,\; s\, \theta u]$, where $s$ gives both parts the same mean length. The squared loss
# is our choice: one linear system then gives every pivot predictor.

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
pivots: int = 500  # the maximum number of pivots
dimensions: int = 50  # singular vectors in the projection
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
# It is all in this notebook, as [the template's](template.ipynb) is. First, the selection of pivots.

# %%
import joblib
import numpy as np
import pandas as pd
from scipy import sparse, special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import ridge_regression
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from sklearn.utils.extmath import randomized_svd, row_norms

from dasent import SVM, Study, Tfidf, Tuned, compare, lesson
from dasent.notebook import open_study
from dasent.report import figures, tables

MIN_TEXTS = 5  # a pivot occurs in this many texts of each domain


def select_pivots(X, y, X_target, count):
    """Return the shared columns that have the most mutual information with y, the best first."""
    present = np.array([X[y == label].getnnz(axis=0) for label in (0, 1)])
    joint = np.array([present, np.bincount(y)[:, None] - present]) / len(y)  # by presence, label and column
    independent = joint.sum(axis=0, keepdims=True) * joint.sum(axis=1, keepdims=True)
    information = special.rel_entr(joint, independent).sum(axis=(0, 1))
    shared = np.flatnonzero(np.minimum(X.getnnz(axis=0), X_target.getnnz(axis=0)) >= MIN_TEXTS)
    if not len(shared):
        raise ValueError(f"SCL has no pivot: no n-gram occurs in {MIN_TEXTS} texts of each domain.")
    return shared[np.argsort(-information[shared], kind="stable")[:count]]


# %% [markdown]
# Then the projection, and the SVM on top of it.


# %%
class SCL(ClassifierMixin, BaseEstimator):
    def __init__(self, pivots=500, dimensions=50, C=1.0):
        self.pivots, self.dimensions, self.C = pivots, dimensions, C

    def fit(self, X, y, *, X_target):
        inputs = joblib.hash([X, y, X_target, self.pivots, self.dimensions])
        if inputs != getattr(self, "inputs_", None):  # the candidates for C share one projection
            self.fit_projection(X, y, X_target)
            self.inputs_ = inputs
        self.svm_ = LinearSVC(C=self.C, dual=False).fit(self.transform(X), y)
        return self

    def fit_projection(self, X, y, X_target):
        self.pivots_ = select_pivots(X, y, X_target, self.pivots)
        self.others_ = np.setdiff1d(np.arange(X.shape[1]), self.pivots_)
        both = sparse.vstack([X, X_target], format="csr", dtype=np.float32)
        occurs, others = both[:, self.pivots_].sign().toarray(), normalize(both[:, self.others_])
        predictors = ridge_regression(others, occurs - occurs.mean(axis=0), alpha=1, solver="cholesky")
        theta = randomized_svd(np.atleast_2d(predictors), self.dimensions, random_state=0)[2].T
        self.projection_ = theta * row_norms(both).mean() / row_norms(others @ theta).mean()

    def transform(self, X):
        return sparse.hstack([X, normalize(X[:, self.others_]) @ self.projection_], format="csr")

    def predict(self, X):
        return self.svm_.predict(self.transform(X))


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
# We keep the 400 most frequent n-grams, fit SCL with few pivots, and score it beside a plain SVM.

# %%
tfidf = Tfidf(400)
X, X_target = tfidf.fit_pair(source.X, target.X)
X_test = tfidf.transform(test.X)
small = SCL(pivots=20, dimensions=5).fit(X, source.y, X_target=X_target)
SVM().fit(X, source.y).score(X_test, test.y), small.score(X_test, test.y)

# %% [markdown]
# These are its best pivots, each with the SVM's weight on it. A pivot helps only if it has the same polarity in both
# domains, and the source's labels cannot tell whether it does.

# %%
ngrams = tfidf.get_feature_names_out()
weights = pd.DataFrame({"weight": small.svm_.coef_[0, : len(ngrams)]}, ngrams)
lesson.with_glosses(weights.iloc[small.pivots_[:6]])

# %% [markdown]
# An n-gram that never occurs in the source has no weight of its own. It gets one through the projection, from the
# pivots that it predicts. Here are the largest of those.

# %%
transferred = pd.Series(small.projection_ @ small.svm_.coef_[0, len(ngrams) :], ngrams[small.others_], name="weight")
transferred = transferred[X[:, small.others_].getnnz(axis=0) == 0]
lesson.with_glosses(pd.concat([transferred.nlargest(4), transferred.nsmallest(4)]).to_frame())

# %% [markdown]
# ## The whole dataset
#
# `Tuned` selects $C$ for each pair and seed on held-out source texts, as it does for the study's own methods. The
# table's other columns have the paper's hyperparameters.

# %% tags=["scores"]
study = open_study("scl", globals())
features = Tfidf(max_features, weighting=weighting)
candidates = {"C": np.atleast_1d(C).tolist()}
runs = study.run("scl", Tuned(SCL(pivots, dimensions), candidates, rule), features)
table = tables.beside_the_paper(runs)
table

# %% [markdown]
# This figure shows each candidate's score, and which was selected.

# %%
figures.candidates(runs)

# %% [markdown]
# ## What it means
#
# A fair baseline is the SVM with the same features and the same candidates. `compare` gives the difference in accuracy,
# its 95% interval and its p-value. If the interval contains zero, these runs do not show a difference.

# %% tags=["scores"]
baseline = study.run("svm", SVM(C), features)
compare(runs, baseline) if runs else "not run"

# %% [markdown]
# The *transfer loss* is the in-domain SVM's accuracy less a method's. On Amazon's reviews, Blitzer, Dredze and Pereira
# report in their abstract that SCL removes 46% of the transfer loss of a classifier with no adaptation. This is the
# percentage that it removes in the table above.

# %% tags=["scores"]
if runs:
    average = table.loc["Average"]
    in_domain, no_adaptation = average["In-domain", "SVM"], average["No adapt.", "SVM"]
    print(f"{(average['Yours', 'scl'] - no_adaptation) / (in_domain - no_adaptation):.0%}")

# %% [markdown]
# `dasent run scl amazon -p seeds 0 -p weighting counts` gives that percentage on Amazon's reviews, with the features
# that the study uses there. **The stored run does not reproduce the published figure**: its accuracy is a little below
# the SVM's. We did not adjust anything after seeing that. Our pivot predictors have a squared loss, 5,000 n-grams and
# 2,000 texts of each domain, and may use an n-gram that contains their pivot. So these scores are evidence about this
# simple implementation, and SCL at its best may do better.
#
# **One change to try.** Set `pivots = 50`. Fewer pivots are more reliable, but link fewer n-grams. Which effect wins?
