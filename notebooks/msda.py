# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # mSDA
#
# **Can we learn, from unlabelled texts alone, which words of one domain stand for which words of the other?**
#
# Take each row of features $x_i$, from either domain, and mask each feature with probability $p$ to get a corrupted
# copy $\tilde x_i$. A layer is the matrix $W$ that best reconstructs the rows from such copies, in expectation over the
# masks:
#
# $$W = \arg\min_W \; \mathbb{E} \sum_i \lVert x_i - W \tilde x_i \rVert^2, \qquad h = \tanh(Wx).$$
#
# Its output $h$ is the next layer's input. A linear SVM is then trained on the source's input and all the layers'
# outputs, side by side.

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
layers: int = 5  # denoising layers
noise: float = 0.5  # probability that a feature is masked
precision: str = "float32"  # or float64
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
import pandas as pd

from dasent import MSDA, SVM, Study, Tfidf, leans_on, lesson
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
# We fit one layer on both domains, with an SVM on top, and set it beside a plain SVM.

# %%
small = MSDA(layers=1).fit(X, source.y, X_target=X_target)
SVM().fit(X, source.y).score(X_test, test.y), small.score(X_test, test.y)

# %% [markdown]
# What does the layer fill in? We take one hotel review.

# %%
lesson.examples(demo, target, count=1)

# %% [markdown]
# The representation is the review's 400 features followed by the layer's 400 outputs. We list the largest outputs for
# n-grams that the review does *not* hold.

# %%
present, reconstructed = small.transform(X_target[:1]).reshape(2, -1)
output = pd.Series(reconstructed, tfidf.get_feature_names_out(), name="output")
lesson.with_glosses(output[present == 0].nlargest(6).round(3).to_frame())

# %% [markdown]
# These are n-grams that the layer has seen beside the review's own, in one domain or the other. Through such links, a
# word that never had a label can get a weight. Here are the n-grams with the largest weights in the whole model.

# %%
lesson.with_glosses(leans_on(small, tfidf, most=5))

# %% [markdown]
# ## The whole dataset
#
# One call does the same for every pair and seed, with the parameters at the top. It computes only the records that
# are missing.

# %% tags=["scores"]
study = open_study("msda", globals())
features = Tfidf(max_features, vocabulary=vocabulary, tokens=tokens, stop_words=stop_words, weighting=weighting)
model = MSDA(layers, noise=noise, C=C, precision=precision)
runs = study.run("msda", model, features)
tables.scores(runs)

# %% [markdown]
# If you gave a list for one of the method's parameters, the next cell shows the *model selection*: each candidate's
# score without target labels, and which was selected.

# %%
figures.candidates(runs)

# %% [markdown]
# The gap is the distance between the two domains' means, relative to the standard deviation of the rows. Layer 0 is the
# input. Nothing in mSDA's objective asks for the gap to close, and a rising line shows that it has not.

# %%
figures.curves(runs, "domain gap", step="Layer")

# %% [markdown]
# ## What it means
#
# These answers are computed from the runs above.

# %%
lesson.reading(runs)

# %% [markdown]
# mSDA helps by linking words, and not by hiding the domain. Its representation is far wider and longer than a row of
# TF-IDF, so the value of $C$ that suits the plain SVM need not suit it.
#
# **One change to try.** Set `C = "auto"`, which chooses $C$ on the source alone.
