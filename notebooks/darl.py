# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # DARL
#
# **Do denoising and an adversary do better together than apart?**
#
# As the paper built it, DARL is DANN on mSDA's representation. For a row of features $x$, that representation is
# $r(x) = [x, h_1, \dots, h_5]$, where $h_k$ is the output of the $k$th denoising layer. A hidden layer $h$, with
# weights $W$ and $b$ and the logistic function $\sigma$, is trained on it:
#
# $$h = \sigma\bigl(W r(x) + b\bigr), \qquad \text{minimise } L_y - \lambda L_d .$$
#
# $L_y$ is the loss of a sentiment classifier on $h$, $L_d$ is that of a discriminator that tells the domains apart,
# and $\lambda$ weighs the two. Khaddaj and Hajj's own DARL may differ from this.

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
hidden: int = 50  # hidden units
learning_rate: float = 0.0001  # of plain SGD
adaptation: float = 1.0  # lambda, the weight of the domain loss
epochs: int = 200  # the maximum number
validation: float = 0.1  # fraction of the source held out to select the epoch
layers: int = 5  # denoising layers
noise: float = 0.5  # probability that a feature is masked
precision: str = "float32"  # or float64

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
from dasent import DANN, DARL, Study, Tfidf, leans_on, lesson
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
# We fit DARL, and DANN with the same hyperparameters, so that the denoising layers are the only difference.

# %%
small = DARL(learning_rate=0.005, epochs=40).fit(X, source.y, X_target=X_target)
shallow = DANN(learning_rate=0.005, epochs=40).fit(X, source.y, X_target=X_target)
shallow.score(X_test, test.y), small.score(X_test, test.y)

# %% [markdown]
# The last epoch's loss on the source shows one reason for the difference. Chance level is a loss of
# $\ln 2 \approx 0.69$.

# %%
[round(net.curves_["sentiment loss"][-1], 2) for net in (shallow, small)]

# %% [markdown]
# The representation has many more non-zero features than a row of TF-IDF, so each step moves the network further. DARL
# has learnt the source while DANN has hardly begun. Here are the n-grams with the largest weights.

# %%
lesson.with_glosses(leans_on(small, tfidf, most=5))

# %% [markdown]
# ## The whole dataset
#
# One call does the same for every pair and seed, with the parameters at the top. It computes only the records that
# are missing.

# %% tags=["scores"]
study = open_study("darl", globals())
features = Tfidf(max_features, vocabulary=vocabulary, tokens=tokens, stop_words=stop_words, weighting=weighting)
model = DARL(
    hidden,
    learning_rate=learning_rate,
    adaptation=adaptation,
    epochs=epochs,
    validation=validation,
    layers=layers,
    noise=noise,
    precision=precision,
)
runs = study.run("darl", model, features)
tables.scores(runs)

# %% [markdown]
# If you gave a list for one of the method's parameters, the next cell shows the *model selection*: each candidate's
# score without target labels, and which was selected.

# %%
figures.candidates(runs)

# %% [markdown]
# The epoch that was scored is the one with the lowest validation error, on held-out *source* texts. A line that ends
# early is a run that stopped improving.

# %%
figures.curves(runs, "sentiment loss", "validation error", "discriminator accuracy")

# %% [markdown]
# ## What it means
#
# These answers are computed from the runs above.

# %%
lesson.reading(runs)

# %% [markdown]
# DARL differs from the SVM in three ways at once: the denoising layers, the network and the adversary. Its score
# alone cannot say which of them matters.
#
# **One change to try.** Set `adaptation = 0`. What remains of the gain is due to the layers and the network.
