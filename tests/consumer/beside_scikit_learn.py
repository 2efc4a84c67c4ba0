"""Use Filbert's OpenMP threads and scikit-learn's in turn. The argument is imported first."""

import importlib
import sys

import numpy as np


def main() -> None:
    importlib.import_module(sys.argv[1])
    from sklearn.cluster import KMeans

    import filbert as fb

    random = np.random.default_rng(1)
    group = np.arange(400) % 20
    data = {"group": group, "y": random.normal(size=20)[group] + random.normal(size=400)}
    model = fb.Model("y ~ 1 + (1 | group)", data)
    alone = model.fit(seed=1, threads=1).summary()
    for _ in range(2):
        KMeans(4, random_state=1).fit(random.normal(size=(20_000, 5)))
        assert model.fit(seed=1, threads=2).summary().equals(alone)
    print(f"Both OpenMP runtimes work with {sys.argv[1]} imported first.")


if __name__ == "__main__":
    main()
