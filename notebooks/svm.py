# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # SVM
#
# **What happens if we train on one domain and simply hope for the best on another?**
#
# This is the baseline with no adaptation. Each source text $i$ has a row of features $x_i$ and a label $y_i = \pm 1$.
# A linear support vector machine finds the weights $w$ and the bias $b$ that minimise
#
# $$\tfrac12 \lVert w \rVert^2 + \tfrac12 b^2 + C \sum_i \max\bigl(0,\, 1 - y_i (w^\top x_i + b)\bigr)^2 .$$
#
# The first two terms keep the weights small, and the sum penalises each text that is not clearly on its own side. The
# number $C$ sets the balance between them. A new text $x$ is predicted positive if $w^\top x + b > 0$.

# %% [markdown]
# ## Parameters
#
# These are for the run on a whole dataset, further down. Edit them freely: the study's own hyperparameters are in the
# package.

# %% tags=["remove-cell"]
from typing import Optional, Union  # papermill cannot read the | of a union

# %% tags=["parameters"]
dataset: str = "marsa"  # a name, or the path of your own file
sources: Union[str, list, None] = None  # a domain, a pool such as SOC+POL, or a list; None for all
targets: Union[str, list, None] = None  # one domain or a list; None for all
seeds: Union[int, list] = [0, 1, 2, 3, 4]  # one seed or a list

# The method
C: Union[float, str] = 1.0  # inverse of regularisation, or "auto" to select it on the training texts

# The features
max_features: Optional[int] = 5000  # most frequent n-grams kept; None for all
vocabulary: str = "both"  # whose training texts choose them: both or source
tokens: str = "words"  # words, stems or chars
stop_words: str = "keep"  # keep, remove, remove-but-negators or remove-negators
weighting: str = "tfidf"  # tfidf or counts

# The protocol
rule: str = "source"  # model selection, if one of the method's parameters is a list: source or reverse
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
# ## One pair by hand
#
# We begin on `demo`, a small corpus of model-written reviews. The *source*, whose labels we may use, is about food.
# The *target*, whose labels we may not use, is about hotels.

# %%
from dasent import SVM, Study, Tfidf, leans_on, lesson
from dasent.notebook import open_study
from dasent.report import figures, tables

demo = Study("demo", "food", "hotels", per_class=200)
source, target = demo.split("food", seed=0).train, demo.split("hotels", seed=0).train
test = demo.split("hotels", seed=0).test
lesson.examples(demo, source)

# %% [markdown]
# TF-IDF turns each text into a row of numbers, with a column for each word and each pair of words. We keep the 400
# most frequent, and look at a corner of the source's matrix.

# %%
tfidf = Tfidf(400)
X, X_target = tfidf.fit_pair(source.X, target.X)
X_test = tfidf.transform(test.X)
X[:4, X[0].indices[:8]].toarray().round(2)

# %% [markdown]
# Now we fit the SVM on the food reviews, and score it on new food reviews and on hotel reviews.

# %%
small = SVM().fit(X, source.y)
source_test = demo.split("food", seed=0).test
small.score(tfidf.transform(source_test.X), source_test.y), small.score(X_test, test.y)

# %% [markdown]
# It does worse on hotels. To see why, we list the n-grams with the largest weights.

# %%
lesson.with_glosses(leans_on(small, tfidf, most=5))

# %% [markdown]
# Many of them are about food, and seldom occur in a hotel review. The hotels' own sentiment words were never seen with
# a label, so they have no weight.

# %% [markdown]
# ## The whole dataset
#
# One call does the same for every pair and seed, with the parameters at the top. It computes only the records that
# are missing.

# %% tags=["scores"]
study = open_study("svm", globals())
features = Tfidf(max_features, vocabulary=vocabulary, tokens=tokens, stop_words=stop_words, weighting=weighting)
model = SVM(C)
runs = study.run("svm", model, features)
tables.scores(runs)

# %% [markdown]
# If you gave a list for one of the method's parameters, the next cell shows the *model selection*: each candidate's
# score without target labels, and which was selected.

# %%
figures.candidates(runs)

# %% [markdown]
# Each dot is the *recall* of one class. Where the two of a pair lie far apart, the shift has pushed most target texts
# to one side of the boundary: a *prevalence bias*.

# %%
figures.recalls(runs)

# %% [markdown]
# ## What it means
#
# These answers are computed from the runs above.

# %%
lesson.reading(runs, "in-domain", "an SVM with the target's own labels")

# %% [markdown]
# The gap to the in-domain SVM is the *transfer loss*, which every other method tries to close. A method that scores
# below this baseline shows *negative transfer*.
#
# **One change to try.** Set `tokens = "chars"` and `max_features = None`. Character n-grams are shared by many forms of
# an Arabic word. Does the accuracy rise?
