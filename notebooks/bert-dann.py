# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # BERT-DANN
#
# **Does an adversary help an encoder that already knows both domains' words?**
#
# Each step takes as many target texts as source texts. A discriminator minimises the domain loss $L_d$, and the encoder
# minimises
#
# $$L_y - g(t)\, L_d, \qquad g(t) = \frac{2}{1 + e^{-10t}} - 1,$$
#
# as $t$ goes from 0 to 1 over the training.
#
# ## Parameters

# %% tags=["parameters"]
dataset = "marsa"  # a name, or the path of your own file
sources = None  # one domain or a list; None for all
targets = None  # one domain or a list; None for all
seeds = [0]  # one seed or a list

# The method
encoder = "aubmindlab/bert-base-arabertv02"  # a hub name or a folder
epochs = 5  # passes over the source
learning_rate = 2e-5  # at the first step
batch_size = 32  # source texts in a step
max_tokens = 128  # longer texts are cut
pooling = "auto"  # mean or pooler; auto is pooler for AraBERT and mean for others
device = None  # cpu, cuda or mps; None for the best one present

# The protocol
per_class = 1000  # texts drawn from each class of each domain
oversample = "after-split"  # or before-split, which leaks
max_words = None  # cut each text to this many words
target_positive = 0.5  # share of the target that is positive
columns = None  # for your own file, such as "text=body,label=mood"
labels = None  # for your own file, such as "5=positive,1=negative"

# %% [markdown]
# ## Run
#
# Only the records that are missing are computed.

# %%
from dasent import BertDANN
from dasent.notebook import open_study
from dasent.report import figures, tables

study = open_study("bert-dann", globals())
model = BertDANN(
    encoder,
    epochs=epochs,
    learning_rate=learning_rate,
    batch_size=batch_size,
    max_tokens=max_tokens,
    pooling=pooling,
    device=device,
)
runs = study.run("bert-dann", model)

# %% [markdown]
# ## Scores

# %% tags=["scores"]
tables.scores(runs)

# %% [markdown]
# ## Diagnosis
#
# If the encoder wins, the discriminator's accuracy falls toward 50%. But it can win in two ways. It may drop what tells
# the domains apart, and keep the sentiment. Or it may **collapse**, and give every text the same vector. Then the
# spread, the percentage of the vectors' squared length that differs between texts, is near 0, and both losses stay at
# $\ln 2 \approx 0.69$, the loss of a coin toss. The cure to try is a lower `learning_rate`.
#
# The test accuracy of each epoch is kept only to be looked at: the reported figure is always the last.

# %%
figures.curves(runs, "sentiment loss", "domain loss", "spread of the vectors")

# %%
figures.curves(runs, "discriminator accuracy", "test accuracy")
