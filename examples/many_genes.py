"""Which genes respond to a treatment? One mixed model, fitted to the counts of every gene.

The cells of one donor are not independent, so the donor has a random effect. The data are
simulated: a tenth of the genes respond, and one gene has no counts at all.

    python examples/many_genes.py [folder]

With a folder the results are streamed to it, and an interrupted run resumes there.
"""

import sys

import numpy as np
import pandas as pd
import scipy.sparse as sp

import filbert as fb

GENES, CELLS, DONORS = 500, 1200, 24

rng = np.random.default_rng(1)
donor = np.arange(CELLS) % DONORS
cells = pd.DataFrame({"donor": donor, "treated": donor % 2, "depth": rng.lognormal(0, 0.3, CELLS)})
names = [f"gene{number}" for number in range(GENES)]
truth = pd.Series(np.where(np.arange(GENES) % 10 == 0, 0.8, 0.0), names)

log_rate = rng.normal(-0.5, 0.7, GENES) + np.outer(cells["treated"], truth)
log_rate += rng.normal(0, 0.3, (DONORS, GENES))[donor]
mean = cells[["depth"]].to_numpy() * np.exp(log_rate)
counts = rng.negative_binomial(2, 2 / (2 + mean))
counts[:, 7] = 0

model = fb.Model("~ treated + (1 | donor)", cells, family="negative_binomial", exposure="depth")
folder = sys.argv[1] if len(sys.argv) > 1 else None
batch = model.fit_many(sp.csc_array(counts), "ml", names=names, seed=1, out=folder)
print(batch)

treatment = batch.table.xs("treated", level="parameter")
found = treatment[(treatment["q_value"] < 0.05) & batch.status["converged"]]
print("\nThe strongest log fold changes:")
print(found.nsmallest(5, "p_value")[["mean", "sd", "df", "p_value", "q_value"]])
true = (truth[found.index] != 0).sum()
print(f"\n{len(found)} genes have a q-value below 0.05; {true} of them truly respond.")
