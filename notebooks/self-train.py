# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Self-training
#
# **Can a model teach itself the target's words?** This method is ours, not the paper's.
#
# An *ensemble* of simple classifiers is trained on the source. Member $v$ gives a text $x$ the score $s_v(x)$, which is
# above zero for positive. Each score is divided by its standard deviation over the target, $\operatorname{sd}(s_v)$,
# and the ensemble's score is their mean, with weights $w_v$ that add up to 1:
#
# $$s(x) = \sum_v w_v \frac{s_v(x)}{\operatorname{sd}(s_v)} .$$
#
# Two members read n-grams. A third counts the words of a short, model-written *sentiment lexicon*, which have the same
# polarity in every domain. It has the largest weight at the start, and the smallest after that.
#
# Each *iteration* gives *pseudo-labels* to the target texts with the largest $\lvert s \rvert$, a growing fraction of
# them, and trains again.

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
rounds: int = 5  # self-training iterations
encoder: Optional[str] = None  # a hub name or a directory, such as sentence-transformers/LaBSE
hashtags: str = "drop"  # drop or keep
letters: bool = True  # use character n-grams of length 2 to 5 as well as words
voters: str = "both"  # the members on n-grams: both, bayes, ridge or none
word_list: bool = True  # add the sentiment lexicon to the ensemble
finetune_epochs: int = 0  # above 0, a last iteration fine-tunes the encoder
device: Optional[str] = None  # cpu, cuda or mps; None for the best one present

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
from dasent import SelfTrain, Study, leans_on, lesson
from dasent.notebook import open_study
from dasent.report import figures, tables

demo = Study("demo", "food", "hotels", per_class=200)
source, target = demo.split("food", seed=0).train, demo.split("hotels", seed=0).train
test = demo.split("hotels", seed=0).test
lesson.examples(demo, source)

# %% [markdown]
# This method reads texts, and builds its own features. We fit it with no iterations, so that it has only the source's
# labels, and then with five.

# %%
start = SelfTrain(rounds=0).fit(source.X, source.y, X_target=target.X)
small = SelfTrain(rounds=5).fit(source.X, source.y, X_target=target.X)
start.score(test.X, test.y), small.score(test.X, test.y)

# %% [markdown]
# The iterations raised the accuracy, though no hotel review came with a label. Here are the n-grams with the largest
# weights at the end. Whatever weight the hotels' own words have beyond the lexicon's, they got from the pseudo-labels.

# %%
lesson.with_glosses(leans_on(small, most=5))

# %% [markdown]
# Now we remove the lexicon, and compare no iterations with five again.

# %%
start = SelfTrain(rounds=0, word_list=False).fit(source.X, source.y, X_target=target.X)
small = SelfTrain(rounds=5, word_list=False).fit(source.X, source.y, X_target=target.X)
start.score(test.X, test.y), small.score(test.X, test.y)

# %% [markdown]
# The start is worse, and this time the iterations do harm. Some words of `demo`, such as "cold", change polarity
# between food and hotels, and a model that starts out wrong about them teaches itself more of the same.

# %% [markdown]
# ## The whole dataset
#
# One call does the same for every pair and seed, with the parameters at the top. It computes only the records that
# are missing.

# %% tags=["scores"]
study = open_study("self-train", globals())
model = SelfTrain(rounds, hashtags=hashtags, letters=letters, voters=voters, word_list=word_list)
model.set_params(encoder=encoder, finetune_epochs=finetune_epochs, device=device)
runs = study.run("self-train", model)
tables.scores(runs)

# %% [markdown]
# If you gave a list for one of the method's parameters, the next cell shows the *model selection*: each candidate's
# score without target labels, and which was selected.

# %%
figures.candidates(runs)

# %% [markdown]
# Neither curve needs a target label, so you can draw them on your own data. Iteration 0 has seen only the source. A
# predicted prevalence that runs toward 0% or 100%, on a target that you know to be mixed, is a sign of failure.

# %%
figures.curves(runs, "target called positive", "voters agree", step="Iteration")

# %% [markdown]
# ## What it means
#
# These answers are computed from the runs above.

# %%
lesson.reading(runs)

# %% [markdown]
# Self-training amplifies its start, so it needs a start that is better than chance. Part of its lead over the SVM is
# due to its features, part to the lexicon, and part to the iterations.
#
# **One change to try.** Set `word_list = False`, and watch where the predicted prevalence ends up.
