# %% [markdown]
# # Lab 2: measure a shift
#
# **How far apart are two domains, and what does it cost?** You will measure the cost with the target's labels, and the
# distance without them. Fill in each line marked `your answer here`, and run the check under it.
#
# This lab goes with [unit 2, Measuring domain shift](../course/2-shift.md).

# %% tags=["parameters"]
dataset = "demo"  # model-written and offline; or marsa, lamd or lamd-semeval

# %%
import numpy as np
from scipy import sparse
from sklearn.model_selection import cross_val_score
from sklearn.svm import LinearSVC

from dasent import SVM, Study, Tfidf
from dasent.course import lab2 as check

study = Study(dataset)
source, target = (study.split(domain, seed=0) for domain in study.domains[-2:])
features = Tfidf()
X, X_target = features.fit_pair(source.train.X, target.train.X)
X_test = features.transform(target.test.X)

# %% [markdown]
# ## Exercise 1: transfer loss
#
# Train one `SVM()` on the source and another on the target, whose labels are `source.train.y` and `target.train.y`.
# Score both on `X_test` and `target.test.y`, and give the transfer loss in points, to one decimal place or more.

# %%
# Exercise 1
# BEGIN SOLUTION: loss = None
transferred = SVM().fit(X, source.train.y).score(X_test, target.test.y)
in_domain = SVM().fit(X_target, target.train.y).score(X_test, target.test.y)
loss = 100 * (in_domain - transferred)
# END SOLUTION
loss

# %% tags=["check"]
check.exercise_1(loss, source, target)

# %% [markdown]
# ## Exercise 2: proxy A-distance
#
# Stack the two domains' rows with `sparse.vstack`, label each row by its domain, and estimate the error of
# `LinearSVC()` with `cross_val_score` and five folds. Then apply the unit's formula.


# %%
# Exercise 2
def compute_distance(first, second):
    # BEGIN SOLUTION: return None
    domain = np.r_[np.zeros(first.shape[0]), np.ones(second.shape[0])]
    error = 1 - cross_val_score(LinearSVC(), sparse.vstack([first, second]), domain, cv=5).mean()
    return 2 * (1 - 2 * error)
    # END SOLUTION


print(compute_distance(X, X_target))

# %% tags=["check"]
check.exercise_2(compute_distance)

# %% [markdown]
# ## Exercise 3: a shift that no distance can detect
#
# Imagine a target with the same kind of texts as the source, in which every label is inverted. We can make
# one from half of the source. Predict the proxy A-distance between the two halves: is it nearest 0, 1 or 2?

# %%
# Exercise 3
# BEGIN SOLUTION: predicted_distance = None
predicted_distance = 0
# END SOLUTION

# %% tags=["check"]
check.exercise_3(predicted_distance)
half, middle = np.arange(X.shape[0]) % 2, X.shape[0] // 2
half_accuracy = SVM().fit(X[:middle], half[:middle]).score(X[middle:], half[middle:])
accuracy = SVM().fit(X[half == 0], source.train.y[half == 0]).score(X[half == 1], 1 - source.train.y[half == 1])
print(f"A classifier names the half for {half_accuracy:.0%} of texts. The accuracy on that target is {accuracy:.0%}.")

# %% [markdown] tags=["solution"]
# The distance reads no sentiment labels, so it cannot detect a change in what the words *mean*, which is called
# concept shift. Neither can any method that has only unlabelled target texts.
