# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # DANN
#
# **Does a hidden layer that cannot tell the domains apart carry sentiment across them?**
#
# A row of features $x$ goes through a hidden layer $h = \sigma(Wx + b)$, where $W$ and $b$ are weights and $\sigma$
# is the logistic function. The layer feeds two classifiers. One predicts the sentiment of source texts, with loss
# $L_y$. The other, the *discriminator*, predicts which domain a text came from, with loss $L_d$. The discriminator
# minimises $L_d$, while the layer and the sentiment classifier minimise
#
# $$L_y - \lambda L_d .$$
#
# The layer is thus rewarded for hiding the domain, and $\lambda$ says by how much.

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
learning_rate: float = 0.001  # of plain SGD
adaptation: float = 1.0  # lambda, the weight of the domain loss
epochs: int = 200  # the maximum number
validation: float = 0.1  # fraction of the source held out to select the epoch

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
from dasent import DANN, Study, Tfidf, leans_on, lesson
from dasent.describe import proxy_a_distance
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
# We fit the network twice: with no adversary, and with one. It gets the target's rows, but not their labels. So few
# rows need a higher learning rate than the paper's.

# %%
plain = DANN(learning_rate=0.05, adaptation=0, epochs=60, validation=0).fit(X, source.y, X_target=X_target)
small = DANN(learning_rate=0.05, adaptation=1, epochs=60, validation=0).fit(X, source.y, X_target=X_target)
plain.score(X_test, test.y), small.score(X_test, test.y)

# %% [markdown]
# What does the discriminator see? This is the percentage of texts whose domain it got right in the last epoch. 50% is
# chance level.

# %%
round(small.curves_["discriminator accuracy"][-1])

# %% [markdown]
# For a second opinion, we train a fresh classifier to tell the domains apart from each network's hidden layer. Its
# success is the *proxy A-distance*, which is 2 if it never errs and 0 if it is at chance level.

# %%
[round(proxy_a_distance(net.transform(X), net.transform(X_target)), 2) for net in (plain, small)]

# %% [markdown]
# The distance is large for both. So the layer has fooled its own discriminator, but the domain is still there for
# another to find, and the accuracy has hardly moved. The network's largest weights are still mostly on words about
# food.

# %%
lesson.with_glosses(leans_on(small, tfidf, most=5))

# %% [markdown]
# ## The whole dataset
#
# One call does the same for every pair and seed, with the parameters at the top. It computes only the records that
# are missing.

# %% tags=["scores"]
study = open_study("dann", globals())
features = Tfidf(max_features, vocabulary=vocabulary, tokens=tokens, stop_words=stop_words, weighting=weighting)
model = DANN(hidden, learning_rate=learning_rate, adaptation=adaptation, epochs=epochs, validation=validation)
runs = study.run("dann", model, features)
tables.scores(runs)

# %% [markdown]
# If you gave a list for one of the method's parameters, the next cell shows the *model selection*: each candidate's
# score without target labels, and which was selected.

# %%
figures.candidates(runs)

# %% [markdown]
# A sentiment loss that stays near $\ln 2 \approx 0.69$ means that the network has hardly begun to learn. A
# discriminator near 50% cannot tell the domains apart.

# %%
figures.curves(runs, "sentiment loss", "validation error", "discriminator accuracy")

# %% [markdown]
# ## What it means
#
# These answers are computed from the runs above.

# %%
lesson.reading(runs)

# %% [markdown]
# If DANN is behind the SVM, there are two suspects: the adversary, and a network that has not finished learning.
#
# **One change to try.** Set `adaptation = 0`, which switches the adversary off. If the accuracy stays where it was,
# the adversary is not to blame. Then try `learning_rate = 0.01`.
