"""Logistic regression in which no sign of damage may count against damage."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from qapla_device.vibration_learner import SYMPTOMS, TERMS

# The symptoms that each term may weigh. Those with a minus can only lower it, and the others only raise it.
FORMS = {
    "impacts": ("new_comb", "new_comb_depth"),
    "shaft": ("shaft_rise", "shaft_share", "-speed_gap"),
    "noise": ("tone_rise", "floor_shape", "-speed_gap"),
    "bearing": ("new_comb", "new_comb_depth", "floor_rise"),
    "worn": ("comb", "peakiness"),
}
DAMAGE_TERMS = ("impacts", "shaft", "noise")
INJECTED_WORTH = 1 / 3
WRONG_WORTH = {"damage": 3.0, "bearing": 3.0, "worn": 3.0}  # Of a false word, against a fault that is missed.
SHRINKAGE = 0.003  # For each squared weight, which keeps a few machines from making the verdict abrupt.


class Example(NamedTuple):
    machine: str
    has_baseline: bool
    fault: str
    is_injected: bool
    symptoms_db: NDArray[np.float64]  # A row for each burst.


def _fit_any_of(
    terms: tuple[str, ...], examples: list[Example], is_true: Callable[[str], bool], wrong_worth: float
) -> dict[str, NDArray[np.float64]]:
    """The chance is that of any term being true. Each machine's true examples count alike, as do its false ones."""
    groups = [(example.machine, is_true(example.fault), example.is_injected) for example in examples]
    sizes, lengths = Counter(groups), [len(example.symptoms_db) for example in examples]
    worths = [
        (1 if true else wrong_worth) * (INJECTED_WORTH if made else 1) / sizes[m, true, made]
        for m, true, made in groups
    ]
    worth = np.repeat(np.divide(worths, lengths), lengths)
    worth /= worth.sum()
    truth = np.repeat([true for _, true, _ in groups], lengths)
    symptoms_db = np.concatenate([example.symptoms_db for example in examples])
    symptoms_db = np.c_[np.ones(len(truth)), symptoms_db]
    free = [(row, 0, None, None) for row in range(len(terms))] + [
        (row, 1 + SYMPTOMS.index(name.lstrip("-")), *((None, 0) if name[0] == "-" else (0, None)))
        for row, term in enumerate(terms)
        for name in FORMS[term]
    ]
    rows, columns = np.array([place[:2] for place in free]).T
    used = np.unique(columns)

    def spread(values: NDArray[np.float64]) -> NDArray[np.float64]:
        weights = np.zeros((len(terms), 1 + len(SYMPTOMS)))
        weights[rows, columns] = values
        return weights

    def cost(values: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        log_odds = symptoms_db[:, used] @ spread(values)[:, used].T
        doubt = np.logaddexp(0, log_odds).sum(1) + 1e-9
        loss = worth @ np.where(truth, -np.log(-np.expm1(-doubt)), doubt)
        by_doubt = worth * np.where(truth, np.exp(-doubt) / np.expm1(-doubt), 1)
        slopes = ((by_doubt[:, None] * special.expit(log_odds))[:, rows] * symptoms_db[:, columns]).sum(0)
        shrunk = values * (columns > 0)
        return loss + SHRINKAGE * shrunk @ shrunk, slopes + 2 * SHRINKAGE * shrunk

    start = np.where(columns > 0, [0.2 if low == 0 else 0 for _, _, low, _ in free], -3.0)
    found = optimize.minimize(cost, start, jac=True, method="L-BFGS-B", bounds=[place[2:] for place in free])
    return dict(zip(terms, spread(found.x), strict=True))


def fit(examples: list[Example]) -> NDArray[np.float64]:
    """A row for each of TERMS: its offset, and a weight for each of SYMPTOMS."""
    judged = [example for example in examples if example.has_baseline]
    faulty = [example for example in judged if example.fault != "healthy"]
    new = [example for example in examples if not example.has_baseline]
    terms = _fit_any_of(DAMAGE_TERMS, judged, lambda fault: fault != "healthy", WRONG_WORTH["damage"])
    terms |= _fit_any_of(("bearing",), faulty, lambda fault: fault == "bearing", WRONG_WORTH["bearing"])
    terms |= _fit_any_of(("worn",), new, lambda fault: fault == "bearing", WRONG_WORTH["worn"])
    return np.round([terms[term] for term in TERMS], 3)
