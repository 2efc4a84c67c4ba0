"""Where in Auckland was child mortality high? A BYM2 disease map of 167 areas, 1977-85.

python examples/disease_map.py
"""

from pathlib import Path

import pandas as pd

import filbert as fb

DATA = Path(__file__).with_name("data")

areas = pd.read_csv(DATA / "auckland.csv")
graph = fb.Graph.from_edges(pd.read_csv(DATA / "auckland_edges.csv"))
areas["expected"] = areas.children * areas.deaths.sum() / areas.children.sum()

model = fb.Model(
    "deaths ~ 1",
    areas,
    family="poisson",
    exposure="expected",
    latent=[fb.bym2("area", graph=graph)],
)
fit = model.fit(seed=1)
print(fit)

# With expected deaths as the exposure, the rate is the risk relative to the whole region.
risk = fit.predict(kind="rate", above=1)[["mean", "q2.5", "q97.5", "p_above"]]
print("\nThe areas most surely above the regional risk:")
highest = areas[["area", "deaths", "expected"]].join(risk).nlargest(5, "p_above")
print(highest.round(2).to_string(index=False))
