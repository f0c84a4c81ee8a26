n <- 72
d <- data.frame(
  x = round(rlnorm(n, 1, 0.5), 2), z = round(rnorm(n), 2), u = round(runif(n, 1, 9), 1),
  g = rep(c("a", "b", "c"), 24), h = sample(c("p", "q"), n, TRUE),
  k = rep(c(4, 6, 10), each = 24), b = runif(n) > 0.5, site = sample(32, n, TRUE),
  w = round(runif(n, 0.5, 3), 1)
)
d$y <- round(exp(1 + 0.6 * log(d$x) + 0.2 * (d$g == "b") + rnorm(n, sd = 0.3)), 2)
d$w0 <- replace(d$w, c(2, 9, 40), 0)
d$gaps <- replace(d$u, c(5, 11, 50), NA)
d$twice <- 2 * d$x
d$nested <- paste0(d$g, d$h)
d$sparse <- ifelse(d$g == "c", "p", d$h)
d$`unit price` <- d$u + d$z
new <- d[c(1, 14, 27, 60), ]
new$x <- new$x * 1.1
new$twice <- 2 * new$x

ns <- splines::ns
hinge <- function(x, at) pmax(x - at, 0)
logit <- qlogis
cycle <- function(x, period, pairs = 1) {
  angles <- outer(2 * pi * x / period, rep(seq_len(pairs), each = 2))
  unname(sin(sweep(angles, 2, c(0, pi / 2), "+")))
}

plain <- function(values) unname(as.vector(values))

# Formulas, checked by their coefficients' names and values.
formulas <- c(
  "y ~ 1", "y ~ x", "y ~ 0 + x", "y ~ x - 1", "y ~ -1 + x", "y ~ x + 0", "y ~ x + -1",
  "y ~ 0 + x + 1", "y ~ x - 0", "y ~ x + x", "y ~ x + z - x", "y ~ x - z", "y ~ -x + z + x",
  "y ~ g", "y ~ 0 + g", "y ~ 0 + x + g + h", "y ~ b", "y ~ 0 + b", "y ~ factor(k)", "b ~ x",
  "y ~ x:z", "y ~ x:x", "y ~ x:g", "y ~ g:x", "y ~ g:h", "y ~ 0 + g:h", "y ~ x * g", "y ~ g * x",
  "y ~ g * h", "y ~ 0 + g * h", "y ~ 0 + x * g", "y ~ 0 + x:g + h", "y ~ 0 + x + x:g",
  "y ~ 0 + x:g + z + z:h", "y ~ x:g + x:h", "y ~ g:x + x", "y ~ z:x + x + z", "y ~ x * g * h",
  "y ~ g * h - g", "y ~ g * h - h:g", "y ~ x * z * u - x:z:u", "y ~ g + g:h:x", "y ~ x:z + x:g",
  "y ~ g/x", "y ~ g/h", "y ~ g/h/x", "y ~ (g + h)/x", "y ~ g/(x + z)", "y ~ g/x - 1",
  "y ~ g/x:z", "y ~ x * g/h", "y ~ g/h * x", "y ~ g/nested",
  "y ~ (x + z + g)^2", "y ~ (x + z + u + h)^3", "y ~ (x + z)^5", "y ~ (x + z + u)^2 - x:z",
  "y ~ (x + z):(g + h)", "y ~ (x + z) * (g + h)", "y ~ (x + z)**2", "y ~ x + (z - 1)",
  "y ~ x + z - (z + u)", "y ~ (x * z + u)^2", "y ~ g:(x + z)^2",
  "log(y) ~ log(x)", "log2(y) ~ log10(x)", "sqrt(y) ~ log1p(x) + exp(z)", "I(1/y) ~ log(x, 3)",
  "y ~ log(x, base = 2)", "y ~ x + I(x^2)", "y ~ I(x**2)", "y ~ I(-x^2)", "y ~ I(x^-1)",
  "y ~ I(2^z^2)", "y ~ I((x+z)/2)", "y ~ I(x-z*u)", "y ~ I(x^(1/3))", "y ~ log(x + 0.5)",
  "y/x ~ z", "y ~ sqrt(log(u + 1))", "y ~ I(x * 2L)",
  "y ~ poly(x, 3)", "y ~ poly(x, degree = 2)", "y ~ poly(x, 1)", "y ~ poly(log(x), 2) * g",
  "y ~ poly(x, 3, raw = TRUE)", "y ~ poly(x, 2):poly(z, 2)", "y ~ g:poly(x, 2)",
  "y ~ poly(x, 2) + gaps", "y ~ scale(x) * scale(z)", "scale(y) ~ scale(log(x)) + gaps",
  "y ~ `unit price` * g", "y ~ log(`unit price` + 5)", "y ~ `x`", "y ~ x + twice + z",
  "y ~ g * sparse", "y ~ nested + g",
  "y ~ ns(x)", "y ~ ns(x, 2)", "y ~ ns(x, df = 7)", "y ~ ns(log(x), 3) * g", "y ~ ns(gaps, 3)",
  "y ~ ns(x, knots = c(2, 4))", "y ~ ns(u, knots = 5)", "y ~ ns(site, 5):h", "y ~ ns(k, 2)",
  "y ~ ns(x, 4, Boundary.knots = c(2, 5))", "y ~ x + hinge(x, 3)", "y ~ (z + hinge(z, -0.5)) * g",
  "y ~ cycle(u, 4)", "y ~ cycle(site, 24, 3) * h", "y ~ abs(z)", "y ~ pmax(x, u) + pmin(z, 0)",
  "logit(u/10) ~ x", "y ~ I(x >= 3)", "y ~ x * I(x > 3)", "y ~ x:I(z < 0)", "y ~ 0 + I(k == 6) + g",
  "y ~ g * I(z <= -0.2)", "y ~ I(x > 3):I(k != 4)", "I(y > 5) ~ x", "y ~ I(x * (u > 5))"
)
dotted <- c("y ~ .", "log(y) ~ . - x", "y ~ .^2", "y ~ . * g", "y ~ log(x) + .", "y ~ 0 + .")
coded <- function(formula, data) {
  fit <- lm(as.formula(formula), data)
  list(names = I(names(coef(fit))), coef = I(plain(coef(fit))), new = plain(predict(fit, new)))
}

# Fits, checked in every statistic.
full <- function(formula, weights = NULL) {
  d$given <- if (is.null(weights)) 1 else d[[weights]]
  fit <- lm(as.formula(formula), d, weights = given)
  about <- summary(fit)
  # sandwich counts rows of weight 0 as observations, so it gets a fit without them.
  used <- d[d$given > 0 & complete.cases(d[all.vars(formula(fit))]), ]
  lean <- lm(as.formula(formula), used, weights = given)
  errors <- function(covariance) plain(sqrt(diag(covariance)))
  kinds <- c(HC0 = "HC0", HC1 = "HC1", HC2 = "HC2", HC3 = "HC3")
  f <- about$fstatistic
  some <- c(1:6, 40)
  list(
    formula = formula, weights = if (is.null(weights)) NA else weights,
    tidy = unname(cbind(about$coefficients, na.omit(confint(fit, level = 0.9)))),
    glance = plain(c(
      nobs(fit), fit$df.residual, about$sigma, about$r.squared, about$adj.r.squared, f[1],
      pf(f[1], f[2], f[3], lower.tail = FALSE), AIC(fit), BIC(fit)
    )),
    quartiles = plain(quantile(weighted.residuals(fit))),
    residuals = plain(residuals(fit)[some]), fitted = plain(fitted(fit)[some]),
    influence = unname(cbind(rstandard(fit), hatvalues(fit), cooks.distance(fit))[some, ]),
    last_covariances = plain(tail(vcov(fit, complete = FALSE), 1)),
    robust = lapply(kinds, function(kind) errors(sandwich::vcovHC(lean, kind))),
    clustered = lapply(kinds[1:2], function(kind) {
      errors(sandwich::vcovCL(lean, used$site, type = kind))
    }),
    confidence = unname(predict(fit, new, interval = "confidence", level = 0.9)),
    prediction = unname(predict(fit, new, interval = "prediction", weights = new$w)),
    anova = unname(as.matrix(car::Anova(lean)))
  )
}

nested <- function(formulas) {
  fits <- lapply(formulas, function(formula) lm(as.formula(formula), d, weights = w))
  list(formulas = formulas, table = unname(as.matrix(do.call(anova, fits))))
}

four_cs <- lm(log(price) ~ log(carat) + cut + color + clarity, diamonds)

suppressMessages(suppressWarnings(list(
  data = d, new = new,
  formulas = sapply(formulas, coded, d, simplify = FALSE),
  dotted = sapply(dotted, coded, d[c("x", "y", "g", "z")], simplify = FALSE),
  fits = list(
    full("y ~ x"), full("log(y) ~ log(x) * g + h"), full("y ~ 0 + x + z"), full("y ~ 0 + g + x"),
    full("y ~ x + g * h", "w"), full("y ~ x + g", "w0"), full("y ~ gaps + g/x", "w0"),
    full("y ~ x + twice + g"), full("y ~ g * sparse + z", "w"), full("y ~ poly(x, 2) + b * z * h"),
    full("y ~ ns(x, 4) + cycle(u, 3, 2) + h * I(z > 0)")
  ),
  nested = list(
    nested(c("y ~ x", "y ~ x * g")), nested(c("y ~ 1", "y ~ h", "y ~ nested")),
    nested(c("y ~ poly(x, 3)", "y ~ x")), nested(c("y ~ 0 + x", "y ~ x + twice"))
  ),
  four_cs = list(
    coef = plain(coef(four_cs)), errors = plain(sqrt(diag(vcov(four_cs)))),
    robust = plain(sqrt(diag(sandwich::vcovHC(four_cs)))), aic = AIC(four_cs)
  )
)))
