# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Template: a method of your own
#
# **Does it help to give the source's features the target's correlations?**
#
# Copy this notebook, say to `coral.py`, and put your own method in place of the class below. Nothing else is needed
# for `dasent run coral.py marsa` to run it.
#
# The example is [CORAL](https://github.com/VisionLearningGroup/CORAL), which aligns the second-order statistics of
# the two domains. Let $C_s$ and $C_t$ be the covariance matrices of the source's and the target's features, each with
# a small ridge $r$ added to its diagonal. A source row $x$ is mapped to
#
# $$x\, C_s^{-1/2}\, C_t^{1/2},$$
#
# which removes the source's correlations and puts the target's in their place. A linear SVM is trained on the mapped
# rows, and is used on the target's rows as they are.

# %% [markdown]
# ## Parameters
#
# These are for the run on a whole dataset, further down. Edit them freely: the study's own hyperparameters are in the
# package.

# %% tags=["remove-cell"]
from typing import Optional, Union  # papermill cannot read the | of a union

# %% tags=["parameters"]
dataset: str = "demo"  # a name, or the path of your own file
sources: Union[str, list, None] = None  # a domain, a pool such as SOC+POL, or a list; None for all
targets: Union[str, list, None] = None  # one domain or a list; None for all
seeds: Union[int, list] = [0]  # one seed or a list

# The method
name: str = "coral"  # the name of the records, and of the column in tables
ridge: float = 0.01  # added to the diagonal of both covariance matrices
max_features: Optional[int] = 1000  # most frequent n-grams kept

# The protocol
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
# It needs `fit(X, y, *, X_target)` and `predict`. The labels are 0 and 1, and the target's labels never reach it.

# %%
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import LinearSVC

from dasent import SVM, Tfidf, compare
from dasent.notebook import open_study
from dasent.report import tables


def compute_covariance_power(rows, ridge, power):
    values, vectors = np.linalg.eigh(np.cov(rows.toarray(), rowvar=False))
    return (vectors * (values + ridge) ** power) @ vectors.T


class CORAL(ClassifierMixin, BaseEstimator):
    def __init__(self, ridge=0.01):
        self.ridge = ridge

    def fit(self, X, y, *, X_target):
        mapping = compute_covariance_power(X, self.ridge, -0.5) @ compute_covariance_power(X_target, self.ridge, 0.5)
        self.svm_ = LinearSVC(random_state=0).fit(X @ mapping, y)
        return self

    def predict(self, X):
        return self.svm_.predict(X)


# %% [markdown]
# ## The whole dataset
#
# The records are keyed by the class's code as well as its parameters, so an edit never reuses an old one. Leave out
# `Tfidf`, and `fit` is given the texts. The table has a column for each of the paper's TF-IDF methods that is stored
# for these pairs and seeds.

# %% tags=["scores"]
study = open_study(name, globals())
runs = study.run(name, CORAL(ridge), Tfidf(max_features))
tables.beside_the_paper(runs)

# %% [markdown]
# ## Is it better than not adapting?
#
# A fair baseline has the same features. `compare` pairs the two methods' predictions text by text, and gives the
# difference, its 95% interval and its p-value.

# %% tags=["scores"]
baseline = study.run("svm", SVM(), Tfidf(max_features))
compare(runs, baseline)

# %% [markdown]
# If the interval holds zero, these runs do not show a difference. More seeds narrow it.
#
# **One change to try.** Make `ridge` very large. The mapping then does nothing, and the difference should vanish.
