# %% [markdown]
# # Lab 5: inside an encoder's training
#
# **What goes into an encoder, and what does ALDA do with what comes out?** Everything here is plain NumPy, so you need
# no model and no GPU. Fill in each line marked `your answer here`, and run the check under it.
#
# This lab goes with [unit 5, Pretrained encoders and ALDA](../course/5-encoders.md).

# %% tags=["parameters"]
dataset = "demo"  # model-written and offline; or marsa, lamd or lamd-semeval

# %%
import numpy as np

from dasent import Study
from dasent.course import lab5 as check

# %% [markdown]
# ## Exercise 1: split a word into subword tokens
#
# WordPiece takes the longest token in its vocabulary that starts the word, and repeats on the rest. Tokens that do not
# start a word are written with `##`. Write it, assuming that a token can always be found. We use Latin letters:
# *wa-bi-al-funduq* is one Arabic word, "and in the hotel".

# %%
# Exercise 1
vocabulary = {"wa", "al", "alfunduq", "fun", "##bi", "##al", "##alfunduq", "##duq", "##ha", "##fun"}


def tokenize(word):
    # BEGIN SOLUTION: return None
    tokens = []
    while word:
        prefix = "##" if tokens else ""
        end = max(end for end in range(1, len(word) + 1) if prefix + word[:end] in vocabulary)
        tokens.append(prefix + word[:end])
        word = word[end:]
    return tokens
    # END SOLUTION


tokenize("wabialfunduq")

# %% tags=["check"]
check.exercise_1(tokenize, vocabulary)

# %% [markdown]
# ## Exercise 2: correct a label
#
# Each row of `probabilities` is the classifier's output for a text, and each row of `xi` is the discriminator's.
# Give ALDA's corrected label for each row.

# %%
# Exercise 2
probabilities = np.array([[0.95, 0.05], [0.02, 0.98], [0.3, 0.7]])
xi = np.array([[0.9, 0.4], [0.8, 0.25], [0.1, 0.5]])
# BEGIN SOLUTION: corrected = None
predicted = probabilities.argmax(axis=1)
confidence = xi[np.arange(len(xi)), predicted][:, None]
corrected = np.where(np.eye(2, dtype=bool)[predicted], confidence, 1 - confidence)
# END SOLUTION
corrected

# %% tags=["check"]
check.exercise_2(corrected, probabilities, xi)

# %% [markdown] tags=["solution"]
# The second text was predicted positive with high confidence, but the discriminator gives that prediction a low
# probability of being right, so the corrected label favours the negative class.

# %% [markdown]
# ## Exercise 3: the cost of padding
#
# A batch is usually padded to its longest text. Here are the texts' lengths in words, with a row for each batch
# of 32. Return the fraction of all the positions, from 0 to 1, that is padding.

# %%
# Exercise 3
study = Study(dataset)
texts = study.split(study.domains[0], seed=0).train.X
lengths = np.resize([len(text.split()) for text in texts], (10, 32))


def compute_padding_fraction(lengths):
    # BEGIN SOLUTION: return None
    return 1 - lengths.sum() / (32 * lengths.max(axis=1).sum())
    # END SOLUTION


print(compute_padding_fraction(lengths))

# %% tags=["check"]
check.exercise_3(compute_padding_fraction)

# %% [markdown] tags=["solution"]
# That fraction of the arithmetic changes no result. dasent concatenates a batch's texts, and skips it.
