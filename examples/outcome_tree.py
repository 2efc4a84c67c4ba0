"""Which diagnoses respond alike to air pollution? A simulated case-crossover study.

Each admission is compared with three other days of the same person. Fine particles raise the odds
of most circulatory diagnoses a little, of heart failure more, and of one kind of stroke not at all.
"""

import numpy as np
import pandas as pd

import filbert as fb

DIAGNOSES = [
    f"circulatory/{block}/{code}"
    for block in ("heart failure", "infarction", "arrhythmia", "stroke")
    for code in range(1, 7)
]


def true_log_odds_ratio(diagnosis: str) -> float:
    """For 10 micrograms of PM2.5 in a cubic metre."""
    if diagnosis == "circulatory/stroke/3":
        return 0.0
    return 0.45 if "heart failure" in diagnosis else 0.25


def simulate(admissions: int = 100_000, days: int = 4, seed: int = 1) -> pd.DataFrame:
    """Return a row for each day of each admission. Heat raises both pollution and the risk."""
    rng = np.random.default_rng(seed)
    diagnosis = rng.integers(len(DIAGNOSES), size=admissions)
    temperature = rng.normal(15, 6, (admissions, days))
    pm25 = rng.lognormal(2.3 + 0.03 * (temperature - 15), 0.5)
    effect = np.array([true_log_odds_ratio(each) for each in DIAGNOSES])[diagnosis]
    log_odds = effect[:, None] * pm25 / 10 + 0.002 * (temperature - 12) ** 2
    admitted = np.argmax(log_odds + rng.gumbel(size=log_odds.shape), axis=1)
    return pd.DataFrame(
        {
            "admission": np.repeat(np.arange(admissions), days),
            "diagnosis": pd.Categorical.from_codes(np.repeat(diagnosis, days), DIAGNOSES),
            "admitted": (admitted[:, None] == np.arange(days)).ravel(),
            "pm25": pm25.ravel(),
            "temperature": temperature.ravel(),
        }
    )


def main() -> None:
    model = fb.TreeModel.from_sets(
        fb.Tree.from_paths(DIAGNOSES, sep="/"),
        simulate(),
        outcome="diagnosis",
        stratum="admission",
        case="admitted",
        exposures=["pm25"],
        covariates="bs(temperature, df=4)",
    )
    fit = model.fit(seed=1)
    with pd.option_context(
        "display.width", 140, "display.max_columns", None, "display.precision", 3
    ):
        print(fit.summary(per={"pm25": 10}), end="\n\n")
        print("Each stroke's own log odds ratio for 10 micrograms, over all plausible groupings:")
        print(fit.exposure_effects(contrast={"pm25": 10}).tail(6))


if __name__ == "__main__":
    main()
