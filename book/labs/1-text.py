# %% [markdown]
# # Lab 1: from text to numbers
#
# **What does a classifier see of an Arabic review?** You will normalise words, compute TF-IDF yourself, and predict
# what removing stop words does. Fill in each line marked `your answer here`, and run the check under it.
#
# This lab goes with [unit 1, Arabic text and TF-IDF](../course/1-text.md).

# %% tags=["parameters"]
dataset = "demo"  # model-written and offline; or marsa, lamd or lamd-semeval

# %%
import re

import numpy as np

from dasent import Study, Tfidf, clean
from dasent.course import lab1 as check

study = Study(dataset)
texts = study.split(study.domains[0], seed=0).train.X

# %% [markdown]
# ## Exercise 1: three spellings of one word
#
# These are all the word for "wonderful" (feminine): plain, stretched with the tatweel character `\u0640`, and with
# vowel marks, which are `\u064b` to `\u0652`.

# %%
spellings = [
    "رائعة",  # plain
    "رائـــعة",  # stretched
    "رَائِعَةٌ",  # with vowel marks
]

# %% [markdown]
# Write `strip_marks`, which takes the tatweel and the vowel marks out of a word. `re.sub` is enough.


# %%
# Exercise 1
def strip_marks(word):
    # BEGIN SOLUTION: return None
    return re.sub("[\u0640\u064b-\u0652]", "", word)
    # END SOLUTION


for spelling in spellings:
    print(strip_marks(spelling))

# %% tags=["check"]
check.exercise_1(strip_marks)

# %% [markdown]
# ## Exercise 2: TF-IDF by hand
#
# Here are the counts of the 200 most frequent n-grams in the training texts.

# %%
counts, _ = Tfidf(200, weighting="counts").fit_pair(texts)
counts = counts.toarray()
counts.shape

# %% [markdown]
# Turn them into TF-IDF with the unit's formula: multiply each column by its IDF, then scale each row to a Euclidean
# norm of 1. A row of zeros stays as it is.


# %%
# Exercise 2
def compute_tfidf(counts):
    # BEGIN SOLUTION: return None
    idf = np.log((1 + len(counts)) / (1 + (counts > 0).sum(axis=0))) + 1
    weighted = counts * idf
    norms = np.linalg.norm(weighted, axis=1, keepdims=True)
    return weighted / np.where(norms > 0, norms, 1)
    # END SOLUTION


weights = compute_tfidf(counts)

# %% tags=["check"]
check.exercise_2(compute_tfidf)
package_weights, _ = Tfidf(200).fit_pair(texts)
print("The largest difference from the package's rows:", abs(weights - package_weights).max())

# %% [markdown]
# ## Exercise 3: predict what a stop list does
#
# The first review says "I recommend it", and the second "I do *not* recommend it".

# %%
positive_review = clean("أنصح به")
negative_review = clean("لا أنصح به")

# %% [markdown]
# The usual stop lists hold the negators. Give the best accuracy, in per cent, that *any* classifier can reach on these
# two reviews once negators are removed. Predict it before you run the check.

# %%
# Exercise 3
# BEGIN SOLUTION: best_accuracy = None
best_accuracy = 50
# END SOLUTION

# %% tags=["check"]
check.exercise_3(best_accuracy)
rows, _ = Tfidf(stop_words="remove-negators").fit_pair([positive_review, negative_review])
rows.toarray()

# %% [markdown] tags=["solution"]
# The two rows are the same, so both get the same label and one of them is wrong. No later step can recover what
# cleaning has removed.
