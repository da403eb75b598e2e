# %% [markdown]
# # Lab 6: find an optimistic bias
#
# **How can an honest experiment report too much?** You will find a leak, test a difference, and see what choosing the
# best epoch adds. Fill in each line marked `your answer here`, and run the check under it.
#
# This lab goes with [unit 6, How to judge a replication](../course/6-judging.md).

# %% tags=["parameters"]
dataset = "demo"  # model-written and offline; or marsa, lamd or lamd-semeval

# %%
import numpy as np
from scipy.stats import binomtest

from dasent import MSDA, SVM, Study, Tfidf
from dasent.course import lab6 as check

study = Study(dataset)
source, target = (study.split(domain, seed=0) for domain in study.domains[:2])

# %% [markdown]
# ## Exercise 1: find the leak
#
# A colleague has 150 texts and wants 250, so they repeat some and then hold out a fifth.

# %%
texts = [f"review {index}" for index in range(150)]


def split_after_oversampling(texts):
    oversampled = list(np.random.default_rng(0).permutation((texts * 2)[:250]))
    return oversampled[:200], oversampled[200:]


train, test = split_after_oversampling(texts)
print(f"{sum(text in train for text in test)} of the {len(test)} test texts are also training texts.")

# %% [markdown]
# Fix it. Return 200 training texts and 50 distinct test texts, with none in both and none left unused.


# %%
# Exercise 1
def split_texts(texts):
    # BEGIN SOLUTION: return None
    return (texts[50:] * 2)[:200], texts[:50]
    # END SOLUTION


# %% tags=["check"]
check.exercise_1(split_texts)

# %% [markdown]
# ## Exercise 2: is the difference real?
#
# Two methods predict the same test texts. `first` and `second` say which each got right.

# %%
features = Tfidf(1000)
X, X_target = features.fit_pair(source.train.X, target.train.X)
X_test = features.transform(target.test.X)
first = SVM().fit(X, source.train.y).predict(X_test) == target.test.y
second = MSDA().fit(X, source.train.y, X_target=X_target).predict(X_test) == target.test.y
print(f"The SVM has {first.mean():.1%} right, and mSDA {second.mean():.1%}.")

# %% [markdown]
# Write McNemar's test, with `binomtest(k, n).pvalue`.


# %%
# Exercise 2
def compute_p_value(first, second):
    # BEGIN SOLUTION: return None
    discordant_count = int(np.sum(first != second))
    return binomtest(int(np.sum(first & ~second)), discordant_count).pvalue if discordant_count else 1.0
    # END SOLUTION


compute_p_value(first, second)

# %% tags=["check"]
check.exercise_2(compute_p_value)

# %% [markdown]
# ## Exercise 3: the best of ten
#
# Ten epochs are all equally good: each is right with probability 0.8, independently, on each of 400 test texts. Someone
# reports the best of the ten. Simulate that a thousand times or more, and give the accuracy that they report on
# average, in per cent.

# %%
# Exercise 3
random = np.random.default_rng(0)
# BEGIN SOLUTION: reported = None
reported = 100 * random.binomial(400, 0.8, size=(10_000, 10)).max(axis=1).mean() / 400
# END SOLUTION
print(reported)

# %% tags=["check"]
check.exercise_3(reported)

# %% [markdown] tags=["solution"]
# The choice alone adds about three points. Real epochs share most of their mistakes, so chance adds less than this, but
# they also truly differ, and only the test labels can tell which is best.
