"""Each piece of a formula enters the model as dense algebra says, or is refused by name."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats

import filbert as fb

ROWS = 48


@pytest.fixture
def data():
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "y": rng.normal(size=ROWS),
            "x": rng.normal(size=ROWS),
            "k": rng.integers(1, 6, ROWS),
            "a": rng.choice(["p", "q", "r"], ROWS),
            "b": rng.choice(["s", "t"], ROWS),
            "g": rng.integers(0, 5, ROWS),
        }
    )


def assert_density(formula, data, columns, covariance=0, at=None, mean=0):
    """Check a model with standard normal coefficients and noise."""
    model = fb.Model(formula, data, priors={"coefficients": fb.Normal(0, 1), "sigma": 1})
    fixed = np.column_stack(columns).astype(float)
    total = fixed @ fixed.T + covariance + np.eye(ROWS)
    expected = scipy.stats.multivariate_normal(cov=total).logpdf(data.y - mean)
    assert model.log_marginal(at) == pytest.approx(expected, abs=1e-7)
    return model


def together(*columns):
    return np.all([np.asarray(c)[:, None] == np.asarray(c) for c in columns], axis=0)


ONES = np.ones(ROWS)
SLOPE = {"g.sd": 0.5, "g.x.sd": 2.0}


@pytest.mark.parametrize(
    ("bars", "at", "intercept", "correlation"),
    [
        ("(1 + x | g)", SLOPE | {"g.cor(Intercept,x)": -0.4}, 0.5, -0.4),
        ("(x | C(g))", SLOPE | {"g.cor(Intercept,x)": 0.4}, 0.5, 0.4),
        ("(1 + x || g)", SLOPE, 0.5, 0),
        ("(1 | g) + (0 + x | g)", SLOPE, 0.5, 0),
        ("(x - 1 | g)", {"g.x.sd": 2.0}, 0, 0),
    ],
)
def test_slopes_have_their_covariance(data, bars, at, intercept, correlation):
    design = np.column_stack([intercept * ONES, 2 * data.x])
    within = design @ np.array([[1, correlation], [correlation, 1]]) @ design.T
    assert_density(f"y ~ {bars}", data, [ONES], within * together(data.g), at)


def test_a_bar_may_hold_factors_and_transforms(data):
    design = np.column_stack([ONES, 2 * (data.b == "t"), 3 * np.log(data.k)])
    at = {"g.sd": 1, "g.b[T.t].sd": 2, "g.log(k).sd": 3}
    assert_density("y ~ (b + log(k) || g)", data, [ONES], design @ design.T * together(data.g), at)


def test_nesting_is_the_outer_group_and_the_pairs(data):
    covariance = 4 * together(data.a) + 9 * together(data.a, data.b)
    assert_density("y ~ (1 | a/b)", data, [ONES], covariance, {"a.sd": 2, "a:b.sd": 3})


def test_pairs_of_labels_that_would_print_alike_stay_apart(data):
    first = np.arange(ROWS) % 2 == 0
    data = data.assign(a=np.where(first, "p:q", "p"), b=np.where(first, "r", "q:r"))
    assert_density("y ~ (1 | a:b)", data, [ONES], 4 * together(first), {"a:b.sd": 2})


def test_offsets_add_up(data):
    formula = "y ~ offset(x) + k + offset(log(k) / 2)"
    assert_density(formula, data, [ONES, data.k], mean=data.x + np.log(data.k) / 2)


def test_a_caret_inside_an_expression_is_a_power_that_binds_tightly(data):
    assert_density("y ~ 0 + I(k^2) + I(x * k^2 / 9)", data, [data.k**2, data.x * data.k**2 / 9])


def test_arithmetic_on_narrow_integers_does_not_overflow(data):
    data["n"] = (50_000 + 1000 * data.k).astype(np.int32)
    assert_density("y ~ 0 + I(n**2 / 1e9)", data, [data.n.astype(float) ** 2 / 1e9])


def test_conditions_on_text_ordered_categories_and_dates(data):
    data["grade"] = pd.Categorical(data.a, ["r", "p", "q"], ordered=True)
    data["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(data.k, "D")
    formula = "y ~ 0 + I(a in ['p', 'r']) + I(grade > 'r') + I(day >= '2020-01-04') + I(1 < k < 4)"
    assert_density(formula, data, [data.a != "q", data.a != "r", data.k >= 3, data.k.isin([2, 3])])


@pytest.mark.parametrize(
    "name", ['x; __import__("os")', "<b>", "$x$", "a | b", "1", "it's ~ (", "C"]
)
def test_any_name_stays_text_in_backticks(data, name):
    data[name] = data.k
    formula = f"y ~ `{name}` + sqrt(`{name}`) + (1 | `{name}`)"
    columns = [ONES, data.k, np.sqrt(data.k)]
    model = assert_density(formula, data, columns, together(data.k), {f"{name}.sd": 1})
    assert list(model.priors)[1:3] == [name, f"sqrt(`{name}`)"]


@pytest.mark.parametrize("name", ["yield", "Sepal.Length", "größe", "\N{MICRO SIGN}g"])
def test_keywords_dots_and_accents_need_no_backticks(data, name):
    data[name] = data.k
    assert_density(f"y ~ {name} + log({name})", data, [ONES, data.k, np.log(data.k)])


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ k + k^2", r"I\(k\*\*2\)"),
        ("y ~ log(x)", r"log\(x\).*not a finite number in rows 3, "),
        ("y ~ I(log(x) > 0)", "not a finite number"),
        ("y ~ I(9**9**9 * x)", "not a finite number"),
        ("y ~ x + 1 | g", r"'\| g'.*\(1 \| g\)"),
        ("y ~ (x | 1)", r"'\(x \| 1\)'"),
        ("y ~ (0 | g)", r"'\(0 \| g\)'"),
        ("y ~ x * (1 | g)", "on its own"),
        ("y ~ x - (1 | g)", "on its own"),
        ("y ~ (1 | g) + (x | g)", r"repeats in '\(x \| g\)'"),
        ("y ~ (1 | a/b) + (1 | b:a)", "repeats"),
        ("y ~ (g | g)", "both sides"),
        ("y ~ x:offset(k)", "on its own"),
        ("y ~ x + ROWS", "column 'ROWS'"),
        ("y ~ x - z", "removes 'z'"),
        ("y ~ x + y", "response 'y'"),
        ("y ~ I(x - np.mean(x))", r"center\(x\)"),
        ("y ~ I(x - x.mean())", r"center\(x\)"),
        ("y ~ factor(k)", r"C\(x\)"),
        ("cbind(k, g) ~ x", "trials="),
        ("y ~ 2 * x", "cannot be read from '2 "),
        ("y ~ x k", "cannot be read from 'k'"),
        ("y ~ log(x", "does not close"),
        ("y ~ x +", "ends too early"),
        ("x + k", "needs a ~"),
        ("y ~ log(a)", "must hold numbers"),
        ("y ~ C(k > 0)", "only the level"),
        ("y ~ C(a, Treatment('z'))", "contrasts"),
        ("y ~ C(a, levels=['p', 'q'])", "'r'"),
        ("y ~ poly(k, 5)", "only 5 distinct"),
        ("y ~ bs(x, df=1)", "df"),
        ("y ~ scale(k * 0)", "not a finite number"),
        ("y ~ sqrt(k, x)", "too many arguments"),
        ("y ~ I(__import__('os').getpid() * x)", "do not allow"),
        ("y ~ np.load('file')", "do not allow"),
        ("y ~ I(x.__class__)", "column 'x.__class__'"),
        ("y ~ I(x[0])", "not allowed"),
        ("y ~ I([v for v in x])", "not a valid expression"),
        ("y ~ scale(x, _state=k)", "not allowed"),
    ],
)
def test_what_cannot_enter_the_model_is_quoted(data, formula, message):
    with pytest.raises(fb.InputError, match=message):
        fb.Model(formula, data)


def test_one_name_with_two_owners_is_refused(data):
    with pytest.raises(fb.InputError, match=r"(?s)sigma.*(coefficient|column).*family"):
        fb.Model("y ~ sigma", data.assign(sigma=data.x))
    with pytest.raises(fb.InputError, match="name="):
        fb.Model("y ~ (1 | g)", data, latent=[fb.rw1("g")])
