"""The checks of lab 4: train against a discriminator."""

import numpy as np
from scipy.optimize import approx_fprime
from scipy.special import expit, log_expit

from dasent.course.checking import Function, Hint, exercise, require_answer, select_hint
from dasent.methods.dann import DANN


@exercise
def exercise_1(reverse_gradient: Function) -> Hint:
    h, u, weight = np.array([0.2, 0.9, 0.5]), np.array([1.0, -2.0, 0.5]), 3.0
    actual = require_answer(reverse_gradient(h.copy(), u.copy(), weight))
    expected = approx_fprime(h, lambda point: weight * log_expit(u @ point))
    mistakes = {
        "The sign is wrong. There is one minus sign in the loss, and one that reverses.": -expected,
        "The adversary's weight is missing.": expected / weight,
        "That is the slope for a target row. Differentiate log σ(z) again.": weight * expit(u @ h) * u,
    }
    return select_hint(actual, expected, 1e-4, mistakes, "Use the chain rule: log σ(z) by z, and then z by h.")


@exercise
def exercise_2(accuracies: dict[DANN, float]) -> Hint:
    if not accuracies:
        return "No seed could be trained. The cell's output says why."
    model, accuracy = next(iter(accuracies)), np.mean(list(accuracies.values()))
    if (model.hidden, model.learning_rate, model.epochs, model.validation) != (15, 0.05, 100, 0):
        return "Change only `adaptation`. A network that is too small or under-trained has not collapsed."
    if model.adaptation == 0:
        return "At 0 there is no adversary, so nothing competes with the sentiment loss."
    return None if accuracy < 0.95 else f"At {accuracy:.0%}, the labels outweigh the adversary. Move in powers of ten."


@exercise
def exercise_3(change: dict[str, float], loss: float) -> Hint:
    if list(change) not in (["adaptation"], ["learning_rate"]):
        return "Put exactly one of `adaptation` and `learning_rate` in `change`, so that you can tell what mattered."
    if not np.isfinite(loss):
        return "Training failed with this value. The cell's output says why."
    if "adaptation" in change and loss >= 0.5:
        return f"The loss is still {loss:.2f}. If it is no better even at 0, can the adversary be the cause?"
    return None if loss < 0.5 else f"The loss is still {loss:.2f}. Would longer steps help? Move in powers of ten."
