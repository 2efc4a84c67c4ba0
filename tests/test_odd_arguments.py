"""A wrong value in any one argument, or an edited file, gets one of our errors or a result."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from fitted_models import clinic_model, clinics

import filbert as fb

pytestmark = [
    pytest.mark.filterwarnings("error"),
    pytest.mark.filterwarnings("ignore::filbert.FitWarning"),
]

DATA = clinics(36).assign(t=np.arange(36) % 6, n=9)
X = np.column_stack([np.ones(36), DATA.x])
GRAPH = fb.Graph.from_edges([(k, k + 1) for k in range(5)])
JUNK = [
    *(None, True, 0, -1, 2.5, 10**30, np.nan, np.inf, 1j, "", "no such", b"x", "arm", len),
    *([], [None], ["x", "x"], [[1, 2], [3]], (1, 2), {}, {"a": 1}, {1: "a"}, {3}, pd.NA),
    *(np.array(1.0), np.ones(36), np.full(36, np.nan), np.ones((36, 2)), np.ones((2, 2, 2))),
    *(DATA.arm, DATA.x[::-1], DATA, scipy.sparse.eye_array(6), pd.Timestamp("2020-01-01")),
]


def using(make_term):
    return lambda **arguments: fb.Model("y ~ 1", DATA, latent=[make_term(**arguments)]).fit("mode")


def calls():
    """Give each public call, valid values of its required arguments, and its other arguments."""
    model = clinic_model(DATA)
    fit = model.fit("mode", seed=1)
    shared = "name by replicate"
    options = "family latent priors trials exposure weights"
    predicted = "data kind exclude by weights average exposure trials offset"
    sampling = "method seed threads progress warmup chains exact target_accept step_size newton_tol"
    return {
        "Model": (fb.Model, {"formula": "y ~ x", "data": DATA}, f"{options} dropna"),
        "from_arrays": (fb.Model.from_arrays, {"y": DATA.y, "X": X}, f"{options} names offset"),
        "Family": (fb.Family, {"name": "binomial"}, "link"),
        "Normal": (fb.Normal, {"mean": 0, "sd": 1}, ""),
        "pc_sd": (fb.pc_sd, {"upper": 1, "tail": 0.1}, ""),
        "prior": (lambda p: clinic_model(DATA, priors={"clinic.sd": p}), {"p": 1}, ""),
        "log_marginal": (model.log_marginal, {"values": {"clinic.sd": 1}}, ""),
        "log_density": (model.log_density, {"theta": [0]}, ""),
        "fit": (model.fit, {"draws": 20}, sampling),
        "ml": (lambda **given: model.fit("ml", **given), {}, "reml newton_max_iter"),
        "fit_many": (
            lambda responses, **given: model.fit_many(responses, "mode", **given),
            {"responses": DATA[["y"]]},
            "names trials contrasts effects executor",
        ),
        "predict": (fit.predict, {}, f"{predicted} above"),
        "predict_draws": (fit.predict_draws, {"draws": 5}, "seed"),
        "effects": (fit.effects, {"term": "clinic"}, ""),
        "contrast": (lambda given: fit.contrast(given), {"given": {"a": {"x": 1}}}, ""),
        "weight": (lambda weight: fit.contrast({"a": {"x": weight}}), {"weight": 1}, ""),
        "compare": (lambda fits: fb.compare(fits), {"fits": {"a": fit}}, ""),
        "iid": (using(lambda g, **rest: fb.iid(g, **rest)), {"g": "t", "name": "a"}, shared),
        "bym2": (using(lambda **rest: fb.bym2("t", **rest)), {"graph": GRAPH}, shared),
        "rw2": (
            using(lambda t, **rest: fb.rw2(t, **rest)),
            {"t": "t", "name": "a"},
            "cyclic knots",
        ),
        "matern": (
            using(lambda xy, **rest: fb.matern(xy, **rest)),
            {"xy": ["x", "t"]},
            "mesh barrier barrier_fraction anisotropic sphere",
        ),
        "kron": (using(lambda a: fb.kron(a, fb.ar1("t"))), {"a": fb.iid("arm")}, ""),
        "known": (
            using(lambda **rest: fb.known("t", **rest)),
            {"covariance": np.eye(6), "labels": range(6)},
            "precision",
        ),
        "gmrf": (
            using(lambda **rest: fb.gmrf("t", **rest)),
            {
                "precision": lambda theta: np.exp(theta.sum()) * scipy.sparse.eye_array(6),
                "init": {"a": 0},
                "log_prior": lambda theta: -theta @ theta,
            },
            "mean bounds pattern labels design constraints precision_gradient fd_step",
        ),
        "from_edges": (fb.Graph.from_edges, {"pairs": [(0, 1)]}, "nodes"),
        "from_adjacency": (
            fb.Graph.from_adjacency,
            {"matrix": 1 - np.eye(2), "labels": [1, 2]},
            "",
        ),
        "Mesh": (fb.Mesh, {"vertices": [[0, 0], [1, 0], [0, 1]], "triangles": [[0, 1, 2]]}, ""),
        "from_points": (
            fb.Mesh.from_points,
            {"xy": DATA[["x", "t"]]},
            "max_edge cutoff buffer boundary barrier sphere",
        ),
    }


def test_junk_in_any_argument_gets_no_error_from_a_library():
    raw = []
    for name, (call, valid, others) in calls().items():
        call(**valid)
        for argument in (*valid, *others.split()):
            for junk in JUNK:
                try:
                    call(**valid | {argument: junk})
                except (fb.InputError, fb.FitError):
                    pass
                except Exception as error:
                    raw.append(f"{name}({argument}={junk!r:.20}): {error!r:.90}")
    assert not raw, "\n".join(raw)


def leaves(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from leaves(child)


def edited(members, rng):
    """Change one value of the header, or one array, as a faulty tool might."""
    members, name = dict(members), rng.choice(list(members))
    if rng.random() < 0.5 or name.endswith(".json"):
        header = json.loads(members["filbert.json"])
        places = list(leaves(header))
        node, key = places[rng.integers(len(places))]
        node[key] = [None, 0, -1, 3, 1000, 0.5, "x", []][rng.integers(8)]
        members["filbert.json"] = json.dumps(header)
    else:
        array, buffer = np.load(io.BytesIO(members[name])), io.BytesIO()
        flat = array.ravel()
        changes = [flat[:-1], flat[:0], np.tile(flat, 2), np.full_like(array, 100), array[::-1]]
        np.save(buffer, changes[rng.integers(len(changes))])
        members[name] = buffer.getvalue()
    return members


def use_edited(members, seed, path):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in edited(members, np.random.default_rng(seed)).items():
            archive.writestr(name, content)
    try:
        fit = fb.load(path)
        repr(fit), fit.covariance(), fit.effects("clinic"), fit.draws["t.effect"]
        fit.contrast({"a": {"x": 1}}), fit.predict(DATA.assign(t=DATA.t + 2))
    except (fb.InputError, fb.FitError):
        pass


def saved_members(method, path):
    clinic_model(DATA, latent=[fb.rw1("t")]).fit(method, seed=1, draws=20).save(path)
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("method", ["nuts", "nested", "ml"])
def test_an_edited_file_is_refused_or_usable(method, tmp_path):
    members = saved_members(method, tmp_path / "fit")
    for seed in range(100):
        use_edited(members, seed, tmp_path / "edited")


def test_a_formula_in_a_file_meets_the_allow_list_again(tmp_path):
    members = saved_members("ml", tmp_path / "fit")
    members["filbert.json"] = members["filbert.json"].replace(b"y ~ x", b"y ~ I(print(x))")
    with zipfile.ZipFile(tmp_path / "edited", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    with pytest.raises(fb.InputError, match=r"print\(\), which formulas do not allow"):
        fb.load(tmp_path / "edited")
