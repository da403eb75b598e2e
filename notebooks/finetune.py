# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Fine-tuning
#
# **Does an encoder that has read a great deal of text need any adaptation at all?**
#
# A pretrained encoder turns a text $x$ into a vector $f(x)$. A linear classifier, with weights $V$ and bias $c$, sits
# on that vector. Both are trained on the source's texts $x_i$ and labels $y_i$ alone, to minimise
#
# $$L_y = -\sum_i \log \operatorname{softmax}\bigl(V f(x_i) + c\bigr)_{y_i} .$$
#
# The target plays no part, so one training on a source serves all of its targets.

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
epochs: int = 5  # passes over the source
learning_rate: float = 2e-5  # at the first step
batch_size: int = 32  # source texts in a step
max_tokens: int = 128  # longer texts are truncated
pooling: str = "auto"  # mean or pooler; auto is pooler for AraBERT and LaBSE, and mean for others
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
from dasent import FineTune, Study, lesson, mistakes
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
small = FineTune("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", learning_rate=1e-4, batch_size=16)
train_here = False
if train_here:
    small.fit(source.X, source.y)
    print(small.score(test.X, test.y))

# %% [markdown]
# The book comes with the record of that very training, so we can look inside it without torch.

# %%
run = lesson.stored_run(demo, "finetune", small)
figures.curves([run], "sentiment loss", "test accuracy")

# %% [markdown]
# The loss on the food reviews falls. The encoder has seen no labelled hotel review, so what it knows of hotels comes
# from its pretraining. Here are some of the hotel reviews that it gets wrong.

# %%
mistakes(run)[["text", "gloss", "label"]].head(4)

# %% [markdown]
# ## The whole dataset
#
# One call does the same for every pair and seed, with the parameters at the top. It computes only the records that
# are missing.

# %% tags=["scores"]
study = open_study("finetune", globals())
model = FineTune(
    encoder,
    epochs=epochs,
    learning_rate=learning_rate,
    batch_size=batch_size,
    max_tokens=max_tokens,
    pooling=pooling,
    device=device,
)
runs = study.run("finetune", model)
tables.scores(runs)

# %% [markdown]
# If you gave a list for one of the method's parameters, the next cell shows the *model selection*: each candidate's
# score without target labels, and which was selected.

# %%
figures.candidates(runs)

# %% [markdown]
# The test accuracy of each epoch is kept only to be looked at: the reported figure is always the last.

# %%
figures.curves(runs, "sentiment loss", "test accuracy")

# %% [markdown]
# ## What it means
#
# These answers are computed from the runs above.

# %%
lesson.reading(runs)

# %% [markdown]
# Any lead over the SVM comes from pretraining, and not from adaptation. That makes fine-tuning the baseline which the
# two adversarial encoder methods have to beat.
#
# **One change to try.** Set `epochs = 2`. The loss on the source stays higher, but is the target any worse?
