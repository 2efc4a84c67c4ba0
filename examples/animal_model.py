"""How heritable is a trait, and which animals should breed? An animal model on a simulated herd.

python examples/animal_model.py
"""

import numpy as np
import pandas as pd
import scipy.sparse as sp

import filbert as fb

TRUTH = {"Intercept": 30, "male": 2, "animal.sd": 2, "sigma": 3}
GENERATIONS, SIRES = 5, 20


def simulate(size):
    """Return the herd, and the inverse of its relationship matrix, which is sparse.

    A breeding value is the mean of the parents' plus an independent part, whose variance is half a
    founder's. That ignores inbreeding.
    """
    rng, founders = np.random.default_rng(1), size // GENERATIONS
    animal = np.arange(size)
    young = animal[founders:]
    elders = (young // founders - 1) * founders
    dams = elders + 2 * rng.integers(founders // 2, size=len(young))
    sires = elders + 2 * rng.integers(SIRES, size=len(young)) + 1
    halves = (np.full(2 * len(young), 0.5), (np.r_[young, young], np.r_[dams, sires]))
    own_part = (sp.eye_array(size) - sp.csr_array(halves, shape=(size, size))).tocsc()
    variance = np.where(animal < founders, 1, 0.5)

    value = TRUTH["animal.sd"] * sp.linalg.spsolve(own_part, rng.normal(0, np.sqrt(variance)))
    herd = pd.DataFrame({"animal": animal, "male": animal % 2, "true_value": value})
    mean = TRUTH["Intercept"] + TRUTH["male"] * herd.male + value
    herd["weight"] = rng.normal(mean, TRUTH["sigma"])
    return herd, own_part.T @ sp.diags_array(1 / variance) @ own_part


def build(herd, precision):
    genetic = fb.known("animal", precision=precision, labels=herd.animal)
    return fb.Model("weight ~ male", herd, latent=[genetic])


if __name__ == "__main__":
    herd, precision = simulate(2000)
    fit = build(herd, precision).fit(seed=1)
    print(fit.summary().assign(truth=TRUTH).round(2).to_string())

    genetic, residual = fit.draws["animal.sd"] ** 2, fit.draws["sigma"] ** 2
    low, median, high = np.quantile(genetic / (genetic + residual), [0.025, 0.5, 0.975])
    print(f"\nThe heritability is {median:.2f}, with a 95% interval of {low:.2f} to {high:.2f}.")
    print("The highest breeding values:")
    values = herd.join(fit.effects("animal"), on="animal")
    print(values.nlargest(5, "mean").round(2).to_string(index=False))
