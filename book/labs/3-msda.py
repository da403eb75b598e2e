# %% [markdown]
# # Lab 3: write a denoising layer
#
# **Can a few lines of algebra replace infinitely many noisy copies of the data?** You will write one layer of mSDA,
# test it against sampled noise, and compute its cost. Fill in each line marked `your answer here`, and run the check
# under it.
#
# This lab goes with [unit 3, mSDA](../course/3-msda.md).

# %% tags=["parameters"]
dataset = "demo"  # model-written and offline; or marsa, lamd or lamd-semeval

# %%
import numpy as np

from dasent import MSDA, Study, Tfidf
from dasent.course import lab3 as check

study = Study(dataset)
source, target = (study.split(domain, seed=0).train for domain in study.domains[:2])
X_source, X_target = Tfidf(100).fit_pair(source.X, target.X)
X = np.vstack([X_source.toarray(), X_target.toarray()])
X1 = np.column_stack([X, np.ones(len(X))])  # with the constant, which is never masked
q = np.append(np.full(X.shape[1], 0.5), 1)  # each column's probability of surviving

# %% [markdown]
# ## Exercise 1: the expected scatter
#
# From the scatter matrix `S` and the survival probabilities `q`, build $Q$, the expected scatter of the corrupted rows.
# Once it is right, it is compared with the average over 100 copies that are really corrupted.


# %%
# Exercise 1
def compute_expected_scatter(S, q):
    # BEGIN SOLUTION: return None
    Q = S * np.outer(q, q)
    np.fill_diagonal(Q, np.diag(S) * q)
    return Q
    # END SOLUTION


# %% tags=["check"]
check.exercise_1(compute_expected_scatter)
random = np.random.default_rng(0)
copies = (X1 * (random.random(X1.shape) < q) for _ in range(100))
sampled = sum(copy.T @ copy for copy in copies) / 100
error = np.linalg.norm(sampled - compute_expected_scatter(X1.T @ X1, q)) / np.linalg.norm(sampled)
print(f"The average over sampled noise differs from Q by {error:.2%}.")

# %% [markdown]
# ## Exercise 2: one layer
#
# You are given the rows `X1`, the probabilities `q`, a correct `Q`, and a diagonal matrix `ridge`. Add `ridge` to `Q`,
# build $P$, solve for $W$ with `np.linalg.solve`, and return the layer's output for every row of `X1`.


# %%
# Exercise 2
def apply_layer(X1, q, Q, ridge):
    # BEGIN SOLUTION: return None
    P = (X1.T @ X1)[:-1] * q
    W = np.linalg.solve(Q + ridge, P.T).T
    return np.tanh(X1 @ W.T)
    # END SOLUTION


# %% tags=["check"]
check.exercise_2(apply_layer)

# %% [markdown]
# ## Both together
#
# Once both functions are right, this compares your layer with the package's, on real rows.

# %% tags=["check"]
check.exercise_1(compute_expected_scatter)
check.exercise_2(apply_layer)
ridge = np.diag(np.append(np.full(X.shape[1], 1e-5), 0))
output = apply_layer(X1, q, compute_expected_scatter(X1.T @ X1, q), ridge)
model = MSDA(layers=1, precision="float64").fit(X_source, source.y, X_target=X_target)
print("The largest difference from the package's layer:", abs(output - model.transform(X)[:, X.shape[1] :]).max())

# %% [markdown]
# ## Exercise 3: primal or dual?
#
# The primal inverts a matrix with a row and a column for each feature, and the dual one for each text. Write the
# gigabytes ($10^9$ bytes) that the *smaller* of the two takes, at 8 bytes a number. Ignore the constant.


# %%
# Exercise 3
def compute_gigabytes(text_count, feature_count):
    # BEGIN SOLUTION: return None
    return 8 * min(text_count, feature_count) ** 2 / 1e9
    # END SOLUTION


compute_gigabytes(3200, 118_000)

# %% tags=["check"]
check.exercise_3(compute_gigabytes)

# %% [markdown] tags=["solution"]
# With every unigram and bigram of two review domains, the primal's matrix would be over a thousand times as large.
