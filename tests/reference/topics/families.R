# The tables are simulated, and saved beside R's results for them.
library(sandwich)
n <- 240
rows <- data.frame(
  x = round(rnorm(n), 3), size = round(rlnorm(n, 1, 0.5), 2), g = sample(c("a", "b", "c"), n, TRUE),
  shop = sample(40, n, TRUE), w = sample(3, n, TRUE), trials = sample(2:12, n, TRUE)
)
eta <- with(rows, 0.8 * x + c(a = -0.5, b = 0, c = 0.4)[g])
rows$sold <- ifelse(runif(n) < plogis(eta), "yes", "no")
rows$hits <- rbinom(n, rows$trials, plogis(eta))
rows$share <- rows$hits / rows$trials
rows$visits <- rnbinom(n, size = 2, mu = rows$size * exp(eta / 2))
new <- data.frame(x = c(-2, 0.5), size = c(1, 4), g = c("b", "c"))
tight <- glm.control(1e-14, 200)

fit_with <- function(formula, family, weights) {
  data <- transform(rows, sold = factor(sold))
  arguments <- list(as.formula(formula), data = data, weights = if (weights != "") data[[weights]])
  switch(family,
    gaussian = do.call(lm, arguments),
    negbin = do.call(MASS::glm.nb, c(arguments, list(control = glm.control(1e-12, 200)))),
    do.call(glm, c(arguments, list(family = family, control = tight)))
  )
}
describe <- function(formula, family, weights = "") {
  fit <- fit_with(formula, family, weights)
  smaller <- fit_with(sub("x \\* g|x \\+ g", "x", formula), family, weights)
  null <- fit_with(sub("x \\* g|x \\+ g", "1", formula), family, weights)
  link <- predict(fit, new, se.fit = TRUE)
  test <- if (family %in% c("gaussian", "quasipoisson")) "F" else "LR"
  by_term <- if (family == "gaussian") car::Anova(fit) else car::Anova(fit, test.statistic = test)
  between <- if (family == "negbin") anova(smaller, fit) else
    anova(smaller, fit, test = if (test == "F") "F" else "Chisq")
  list(
    formula = formula, family = family, weights = weights, table = unname(coef(summary(fit))),
    aic = AIC(fit), bic = BIC(fit), smaller_bic = BIC(smaller),
    deviance = deviance(fit), null_deviance = fit$null.deviance,
    theta = fit$theta, dispersion = summary(fit)$dispersion,
    r_squared = if (family == "gaussian") 1 - deviance(fit) / deviance(null),
    link = unname(link$fit), link_error = unname(link$se.fit),
    mean = unname(predict(fit, new, type = "response")),
    rows = head(data.frame(
      fitted = fitted(fit), residual = residuals(fit), std_residual = rstandard(fit),
      leverage = hatvalues(fit), cooks_distance = cooks.distance(fit), row.names = NULL
    ), 12),
    HC0 = unname(vcovHC(fit, "HC0")), HC3 = unname(vcovHC(fit, "HC3")),
    clustered = unname(vcovCL(fit, rows$shop, type = "HC1")),
    by_term = na.omit(by_term[[ncol(by_term)]]), between = between[[ncol(between)]][2]
  )
}
list(
  rows = rows, new = new,
  fits = list(
    describe("sold ~ x * g", "binomial"),
    describe("sold ~ x + g + offset(log(size))", "binomial", "w"),
    describe("cbind(hits, trials - hits) ~ x + g", "binomial"),
    describe("cbind(hits, trials - hits) ~ x + g", "binomial", "w"),
    describe("share ~ 0 + x + g", "binomial", "trials"),
    describe("visits ~ x * g + offset(log(size))", "poisson"),
    describe("visits ~ x + g", "poisson", "w"),
    describe("visits ~ x + g + offset(log(size))", "quasipoisson"),
    describe("visits ~ x * g + offset(log(size))", "negbin"),
    describe("visits ~ x + g", "negbin", "w"),
    describe("visits ~ x + g + offset(size)", "gaussian", "w")
  )
)
