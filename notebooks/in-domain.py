# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # In-domain SVM
#
# **How accurate is a plain classifier when it has the target's own labels?**
#
# This is the linear SVM of the `svm` notebook, trained on the target's training texts and tested on the target's test
# texts. The source plays no part, so both pairs with one target get the same score. It is the *in-domain reference* for
# every other method:
#
# $$\text{transfer loss} = \text{in-domain accuracy} - \text{the method's accuracy}.$$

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
# We begin on `demo`, a small corpus of model-written reviews. The target is about hotels, and for once we read its
# labels.

# %%
from dasent import SVM, Study, Tfidf, leans_on, lesson
from dasent.notebook import open_study
from dasent.report import figures, tables

demo = Study("demo", "food", "hotels", per_class=200)
source, target = demo.split("food", seed=0).train, demo.split("hotels", seed=0).train
test = demo.split("hotels", seed=0).test
lesson.examples(demo, target)

# %% [markdown]
# TF-IDF turns each text into a row of numbers, with a column for each word and each pair of words. We keep the 400
# most frequent, and look at a corner of the matrix.

# %%
tfidf = Tfidf(400).fit(target.X)
X = tfidf.transform(target.X)
X[:4, X[0].indices[:8]].toarray().round(2)

# %% [markdown]
# We fit the SVM on these hotel reviews, and score it on others.

# %%
small = SVM().fit(X, target.y)
small.score(tfidf.transform(test.X), test.y)

# %% [markdown]
# Then we list the n-grams with the largest weights.

# %%
lesson.with_glosses(leans_on(small, tfidf, most=5))

# %% [markdown]
# Many of them belong to hotels alone. A method that has labels from another domain must find such words without being
# told what they mean.

# %% [markdown]
# ## The whole dataset
#
# One call does the same for every pair and seed, with the parameters at the top. It computes only the records that
# are missing.

# %% tags=["scores"]
study = open_study("in-domain", globals())
features = Tfidf(max_features, vocabulary=vocabulary, tokens=tokens, stop_words=stop_words, weighting=weighting)
model = SVM(C)
runs = study.run("in-domain", model, features)
tables.scores(runs)

# %% [markdown]
# If you gave a list for one of the method's parameters, the next cell shows the *model selection*: each candidate's
# score without target labels, and which was selected.

# %%
figures.candidates(runs)

# %% [markdown]
# With labels from the right domain, the classifier should do about as well on one class as on the other.

# %%
figures.recalls(runs)

# %% [markdown]
# ## What it means
#
# These answers are computed from the runs above.

# %%
lesson.reading(runs)

# %% [markdown]
# Its lead over the SVM with no adaptation is what the change of domain costs. It is a reference and not an upper bound:
# a method with better features can pass it.
#
# **One change to try.** Set `per_class = 100`. How do 160 labelled texts from the right domain compare with the 1,600
# from the wrong one that the `svm` notebook has?
