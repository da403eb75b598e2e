# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # BERT-ALDA
#
# **Can a discriminator learn how far to trust the classifier's pseudo-labels on the target?**
#
# A classifier on the encoder's vectors is trained on the source, with loss $L_y$. If it predicts class $k$ for a text,
# a *discriminator* gives a number $\xi_k$ between 0 and 1, its trust in that prediction. This makes a *corrected
# label*: $\xi_k$ for class $k$, and $1 - \xi_k$ for the other. The whole loss is
#
# $$L_y + L_\text{adversarial} + L_\text{regulariser} + a\, g(t)\, L_\text{corrected} .$$
#
# - $L_\text{adversarial}$ teaches the discriminator to trust correct predictions on the source, and to distrust
#   predictions on the target, which are called *pseudo-labels*. The encoder is trained against it, with the weight
#   $a\, g(t)$.
# - $L_\text{regulariser}$ makes the discriminator learn the source's labels too.
# - $L_\text{corrected}$ trains the classifier toward the corrected labels of the target texts on which it is confident.
#
# $g(t)$ rises from 0 to 1 over the training. The weight $a$ is 1 in the reference implementation, which the paper used,
# and 0.1 in our `stable` recipe.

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
seeds: Union[int, list] = [0]  # one seed or a list

# The method
encoder: str = "aubmindlab/bert-base-arabertv02"  # a hub name or a directory
recipe: str = "stable"  # or program: the reference implementation, which the paper used
epochs: Optional[int] = None  # passes over the source; None for 5 with stable and 10 with program
bias_correction: Optional[bool] = None  # Adam's bias correction; None for the recipe's choice
clip_gradients: Optional[bool] = None  # clip each gradient to a norm of 1; None for the recipe's choice
adversary_weight: Optional[float] = None  # factor on the reversed gradient; None for the recipe's
learning_rate: float = 2e-5  # at the first step
batch_size: int = 32  # source texts in a step
max_tokens: int = 128  # longer texts are truncated
pooling: str = "auto"  # mean or pooler; auto is pooler for AraBERT and LaBSE, and mean for others
device: Optional[str] = None  # cpu, cuda or mps; None for the best one present
threshold: float = 0.9  # a target text counts where the confidence is over this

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
from dasent import BertALDA, Study, lesson, mistakes
from dasent.notebook import open_study
from dasent.report import figures, tables

demo = Study("demo", "food", "hotels", per_class=100)
source, target = demo.split("food", seed=0).train, demo.split("hotels", seed=0).train
test = demo.split("hotels", seed=0).test
lesson.examples(demo, source)

# %% [markdown]
# An encoder reads the texts themselves, so there are no features to build. This lesson uses MiniLM, a small substitute
# for AraBERT, at a learning rate that suits so few texts. Training it needs the `transformers` extra, a download of
# half a gigabyte and about a minute. Set `train_here` to `True` to do so.

# %%
small = BertALDA("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", learning_rate=1e-4, batch_size=16)
train_here = False
if train_here:
    small.fit(source.X, source.y, X_target=target.X)
    print(small.score(test.X, test.y))

# %% [markdown]
# The book comes with the record of that very training, so we can look inside it without torch.

# %%
run = lesson.stored_run(demo, "bert-alda", small)
figures.curves([run], "sentiment loss", "corrected loss", "target called positive")

# %% [markdown]
# The corrected loss is near 0 until the classifier is confident on some hotel reviews. From then on it learns from its
# own pseudo-labels. Here are some of the hotel reviews that it gets wrong.

# %%
mistakes(run)[["text", "gloss", "label"]].head(4)

# %% [markdown]
# ## The whole dataset
#
# One call does the same for every pair and seed, with the parameters at the top. It computes only the records that
# are missing.

# %% tags=["scores"]
study = open_study("bert-alda", globals())
model = BertALDA(
    encoder,
    threshold=threshold,
    recipe=recipe,
    epochs=epochs,
    bias_correction=bias_correction,
    clip_gradients=clip_gradients,
    adversary_weight=adversary_weight,
    learning_rate=learning_rate,
    batch_size=batch_size,
    max_tokens=max_tokens,
    pooling=pooling,
    device=device,
)
runs = study.run("bert-alda", model)
tables.scores(runs)

# %% [markdown]
# If you gave a list for one of the method's parameters, the next cell shows the *model selection*: each candidate's
# score without target labels, and which was selected.

# %%
figures.candidates(runs)

# %% [markdown]
# First, the four losses.

# %%
figures.curves(runs, "sentiment loss", "adversarial loss", "regulariser loss", "corrected loss")

# %% [markdown]
# The *embedding variance* (the curve `spread of the vectors`) is the percentage of the vectors' squared length that
# differs between texts. A value near 0 means *representation collapse*. If nearly all of the target, or nearly none, is
# predicted positive, that is *single-class prediction*. Neither sign needs a target label. The test accuracy of each
# epoch is kept only to be looked at: the reported figure is always the last.

# %%
figures.curves(runs, "spread of the vectors", "target called positive", "test accuracy")

# %% [markdown]
# ## What it means
#
# These answers are computed from the runs above.

# %%
lesson.reading(runs, "finetune", "fine-tuning the same encoder")

# %% [markdown]
# A gain over the SVM would only show that the encoder is good. ALDA's three losses have helped only if this method
# beats plain fine-tuning.
#
# **One change to try.** Lower `threshold` to 0.6, so that less confident pseudo-labels count too. Do the predictions
# move toward a single class?
