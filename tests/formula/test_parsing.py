import re
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import funcform as ff
from funcform.formula.parsing import parse_formula
from funcform.formula.tokens import quote_name

REFUSED = {
    "y ~ x^2": "Write I(x^2)",
    "y ~ x**3": "Write I(x^3)",
    "y ~ log(x)^2": "Write I(log(x)^2)",
    "y ~ x/2": "inside I()",
    "y ~ 2*x": "inside I()",
    "y ~ x + 2020": "`2020`",
    "y ~ x %in% g": "'%in%'",
    "y ~ I(x %% 2)": "'%%'",
    "y ~ x + (1 | g)": "'|'",
    "y ~ d$x": "'$'",
    "y ~ x[1]": "'['",
    "y ~ x > 2": "comparisons inside I()",
    "y ~ I(1 < x < 2)": "one comparison",
    "y ~ I(x > 1 & x < 2)": "Multiply the comparisons",
    "y ~ I(x<-2)": "space between",
    "y ~ hinge(x)": "Write hinge(x, at = ...)",
    "y ~ hinge(x, at = c(1, 2))": "Write hinge(x, at = ...)",
    "y ~ hinge(x, '2020-13-45')": "is no date",
    "y ~ pmax(x)": "Write pmax(x, y).",
    "y ~ ns(x, c(1, 2))": "knots = c(30, 50)",
    "y ~ bs(x, 5)": "ns(x, 4)",
    "y ~ I(g == 'a')": "fct_collapse",
    "y ~ stats::poly(x, 2)": "'::'",
    "y ~ z:offset(x)": "cannot be in an interaction",
    "y ~ log(offset(x))": "cannot go inside",
    "y ~ C(g)": "Write factor(g)",
    "y ~ as.factor(k)": "Write factor(k)",
    "y ~ C(g, Treatment('b'))": "use fct_relevel",
    "y ~ C(g, levels=['b', 'a'])": "use fct_relevel",
    'y ~ relevel(g, ref = "b")': "use fct_relevel",
    "y ~ ln(`a b`)": "Write log(`a b`)",
    "y ~ SQRT(x)": "Write sqrt(x)",
    "y ~ np.power(x, 2)": "I(x^2)",
    "y ~ 'unit price'": "backticks",
    "y ~ gamma(x)": "They take log, log2",
    "np.log(y) ~ x": "Write log(y)",
    "y ~ I(print(x))": "print()",
    "z ~ cbind(y, x)": "can only be a response",
    "y ~ I(x:z)": "cannot read",
    "y ~ poly(x, z)": "one variable",
    "y ~ scale(x, scale = FALSE)": "Write scale(x)",
    "y ~ log(poly(x, 2))": "inside another",
    "y ~ unit price": "backticks",
    "y ~ `x": "not closed",
    "y ~ (x": "bracket",
    "y ~ x +": "ends in '+'",
    "y ~ (x - x)/g": "no term is left",
    "y ~ . - X": "Did you mean 'x'",
    "y ~ x + y": "both sides",
    "y ~ 0": "no terms",
    "~ x": "a response",
    "y ~ x ~ z": "one ~",
}
PAST_A_LIMIT = {
    "length": "y ~ " + "x + " * 6000 + "x",
    "nesting": "y ~ " + "(" * 31 + "x" + ")" * 31,
    "parts": "y ~ I(" + "x + " * 300 + "x)",
    "chain": "y ~ " + "x:" * 3000 + "x",
    "crossing": "y ~ " + "*".join(f"x{i}" for i in range(25)),
    "power": "y ~ (a + b + c + d + e + f + g + h + i + j)^10",
    "terms": "y ~ " + "+".join(f"x{i}" for i in range(1001)),
}


@pytest.mark.parametrize(("formula", "message"), REFUSED.items())
def test_other_syntax_is_refused_by_name(formula, message):
    with pytest.raises(ff.FuncformError, match=re.escape(message)):
        parse_formula(formula, ["x", "y", "z"])


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_a_formula_past_a_limit_is_refused(limit):
    with pytest.raises(ff.FuncformError, match="limit"):
        parse_formula(PAST_A_LIMIT[limit])


@pytest.mark.parametrize("term", ["I(" + "x + " * 98 + "x)", "I(" + "-" * 196 + "x)"])
def test_a_long_term_within_the_limits_fits_and_prints(six, term):
    fit = ff.lm(f"y ~ {term}", six)
    assert fit.coef.iloc[0] == pytest.approx(0.4)
    assert repr(fit.equation()).startswith("y = 0.4")
    assert len(fit.effects()) > 0


def test_no_call_in_a_formula_is_run(six, tmp_path):
    target = tmp_path / "written"
    with pytest.raises(ff.FuncformError):
        ff.lm(f"y ~ I(open({str(target)!r}, 'w'))", six)
    assert not target.exists()


PIECES = [*"+-*/:^(),=.~`012", "x", "g", "y", "log(", "I(", "poly(", "scale(", "factor(", "TRUE"]
PIECES += ["ns(x,", "cycle(x,", "hinge(", "pmax(", "knots = c(", ">", "==", "'2020-01-01'"]
TERMS = st.recursive(
    st.sampled_from(["x", "g", "`a b`", "log(x, 2)", "I(-x^2/(z - 1))", "poly(z, 2, raw = TRUE)"]),
    lambda inner: (
        st.tuples(inner, st.sampled_from("+-*/:"), inner).map(" ".join) | inner.map("({})".format)
    ),
    max_leaves=7,
)
TABLE = pd.DataFrame({"x": [1, 2, 4, 3, 9], "g": list("ababa"), "y": [2, 1, 4, 7, 5]})


@pytest.mark.filterwarnings("ignore::funcform.FuncformWarning")
@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=7).map(" ".join) | TERMS | st.text(max_size=8))
@example("log(x, 1)")
@example("(-x)^2")
@example("(x + g)^(2)")
def test_any_text_either_fits_or_is_refused(text):
    for formula in f"y ~ {text}", f"{text} ~ x", f"y ~ I({text})":
        with suppress(ff.FuncformError):
            assert ff.lm(formula, TABLE).n == 5


@settings(max_examples=150)
@given(TERMS, st.sampled_from(["", " - 1"]))
def test_a_formulas_text_reads_back_as_the_same_model(terms, intercept):
    def model(formula):
        return formula.response, formula.intercept, [set(term) for term in formula.terms]

    try:
        parsed = parse_formula(f"log(y) ~ {terms}{intercept}")
    except ff.FuncformError:
        return
    assert model(parse_formula(str(parsed))) == model(parsed)


@given(st.text(max_size=8).filter(lambda name: name != "y"))
@example("a`b\\")
@example("TRUE")
@example(".")
def test_any_column_name_can_be_quoted(name):
    assert parse_formula(f"y ~ log({quote_name(name)})").predictors == (name,)
