"""Writes reference.json: made-up cases, with what ppi-python, scikit-learn and krippendorff make of them.

Usage: pip install ppi-python scikit-learn krippendorff; python3 reference.py
"""

import json
from pathlib import Path

import krippendorff
import numpy as np
from ppi_py import ppi_mean_pointestimate
from sklearn.metrics import accuracy_score, cohen_kappa_score, f1_score


def case(seed: int, rows: int, labelled: int, shares: list[float], skill: float) -> dict[str, object]:
    dice = np.random.default_rng(seed)
    truth = np.eye(3)[dice.choice(3, rows, p=shares)]
    scores = np.exp(skill * truth + dice.normal(size=(rows, 3)) + [0.6, 0.0, 0.0])
    predicted = (scores / scores.sum(axis=1, keepdims=True)).round(3)
    seen, unseen = predicted[:labelled], predicted[labelled:]
    first, second = truth[:labelled].argmax(axis=1), seen.argmax(axis=1)
    return {
        "predicted": predicted.tolist(),
        "truth": first.tolist(),
        "shares": [ppi_mean_pointestimate(truth[:labelled, at], seen[:, at], unseen[:, at]).item() for at in range(3)],
        "accuracy": accuracy_score(first, second),
        "f1": f1_score(first, second, average=None).tolist(),
        "kappa": cohen_kappa_score(first, second),
        "alpha": krippendorff.alpha([first, second], level_of_measurement="nominal"),
    }


cases = [case(1, 300, 60, [0.3, 0.5, 0.2], 2.5), case(2, 400, 150, [0.1, 0.6, 0.3], 1.2), case(3, 200, 40, [0.4, 0.3, 0.3], 0.3)]
Path(__file__).with_suffix(".json").write_text(json.dumps(cases, separators=(",", ":")) + "\n")
