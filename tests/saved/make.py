"""Write the files of the current format version. Run it once, when that version goes up."""

import sys
from pathlib import Path

from filbert.migrations import FORMAT_VERSION

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))
from fitted_models import clinic_model, clinics  # noqa: E402

model = clinic_model(clinics(rows=60).query("clinic < 'c06'"), "y ~ scale(x) + (1 | clinic)")
for method, options in {
    "nuts": {"chains": 2, "draws": 500, "latent_bytes": 16_000},
    "ml": {},
}.items():
    model.fit(method, seed=1, **options).save(HERE / f"{method}_version_{FORMAT_VERSION}.filbert")
