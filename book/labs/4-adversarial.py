# %% [markdown]
# # Lab 4: train against a discriminator
#
# **When does the adversary help, and when does it harm?** You will write the reversed gradient, cause a representation
# collapse, and diagnose a poor run. Fill in each line marked `your answer here`, and run the check under it.
#
# This lab goes with [unit 4, Adversarial training](../course/4-adversarial.md).

# %% tags=["parameters"]
dataset = "demo"  # model-written and offline; or marsa, lamd or lamd-semeval

# %%
import numpy as np
from scipy.special import expit

from dasent import DANN, DasentError, Study, Tfidf
from dasent.course import boundaries, moons
from dasent.course import lab4 as check

# %% [markdown]
# ## Exercise 1: reverse a gradient
#
# For a source row with hidden layer $h$, the domain loss is $L_d = -\log \sigma(u^\top h)$. Write the gradient of
# $-\lambda L_d$ with respect to $h$, which is what the hidden layer receives. `expit` is $\sigma$.


# %%
# Exercise 1
def reverse_gradient(h, u, adaptation):
    # BEGIN SOLUTION: return None
    return adaptation * (1 - expit(u @ h)) * u
    # END SOLUTION


# %% tags=["check"]
check.exercise_1(reverse_gradient)

# %% [markdown]
# ## Exercise 2: make DANN collapse
#
# With no adversary this network separates the source's two moons. Find a value of `adaptation` at which its accuracy
# on the *source* falls below 95%. The seed variance is large there, so we average over eight seeds and plot the worst.

# %%
X, y, X_target, y_target = moons()


def train_networks(adaptation):
    """Return the source accuracy of each network that could be trained."""
    accuracies = {}
    for seed in range(8):
        model = DANN(15, adaptation=adaptation, learning_rate=0.05, epochs=100, validation=0, random_state=seed)
        try:
            accuracies[model] = model.fit(X, y, X_target=X_target).score(X, y)
        except DasentError as error:  # an invalid value, or a training that diverged
            print(f"Seed {seed}: {error}")
    return accuracies


def plot_worst_network(accuracies):
    if not accuracies:
        return None
    print(f"The mean accuracy on the source is {np.mean(list(accuracies.values())):.0%}.")
    model = min(accuracies, key=accuracies.get)
    return boundaries({f"λ = {model.adaptation:g}": model}, X, y, X_target, y_target)


# %%
# Exercise 2
# BEGIN SOLUTION: adaptation = 0.0
adaptation = 100.0
# END SOLUTION
accuracies = train_networks(adaptation)
plot_worst_network(accuracies)

# %% tags=["check"]
check.exercise_2(accuracies)

# %% [markdown] tags=["solution"]
# A hidden layer that is the same for every input hides the domain perfectly. When $\lambda$ is large, that matters
# more to the network than the labels do.

# %% [markdown]
# ## Exercise 3: diagnose a poor run
#
# Here is a short run on texts, with the paper's learning rate. Chance has a loss of $\ln 2 \approx 0.69$.

# %%
study = Study(dataset)
source, target = (study.split(domain, seed=0).train for domain in study.domains[:2])
rows, target_rows = Tfidf().fit_pair(source.X, target.X)


def compute_final_loss(change):
    """Return the last epoch's sentiment loss, or NaN if the network cannot be trained."""
    try:
        network = DANN(epochs=30, validation=0).set_params(**change).fit(rows, source.y, X_target=target_rows)
    except (DasentError, ValueError) as error:
        print(error)
        return np.nan
    return network.curves_["sentiment loss"][-1]


compute_final_loss({})

# %% [markdown]
# Is the adversary the cause? Change *one* of `adaptation` and `learning_rate`, so that the loss falls below 0.5.
# Predict which will work before you try. They are now 1 and 0.001, and a change is written as `{"name": value}`.

# %%
# Exercise 3
# BEGIN SOLUTION: change = {}
change = {"learning_rate": 0.1}
# END SOLUTION
loss = compute_final_loss(change)
loss

# %% tags=["check"]
check.exercise_3(change, loss)

# %% [markdown] tags=["solution"]
# The network had not collapsed: it was under-trained. Switching the adversary off is the ablation that tells the two
# apart, and it needs no target label.
