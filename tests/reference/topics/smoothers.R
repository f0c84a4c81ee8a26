# Loess and gam on made-up rows. tests/analysis/smoother_cases.py makes the same rows from the
# same whole-number recurrence, so only the results are saved.
suppressMessages(library(mgcv))

uniform <- function(n, seed) {
  Reduce(function(state, i) (state * 48271) %% 2147483647, 1:(n + 2), seed, accumulate = TRUE)[-(1:3)] /
    2147483647
}

rows <- function(shape, n, noise, weights) {
  u <- uniform(n, 11)
  x <- switch(shape,
    even = u,
    skewed = exp(1.5 * qnorm(u)),
    tied = floor(16 * u^2),
    mostly_zero = pmax(u - 0.6, 0),
    outliers = c(60, -25, qnorm(u[-(1:2)])),
    clusters = qnorm(u) + 30 * (uniform(n, 192837465) < 0.3),
    timestamps = 1.7e9 + 3600 * u
  )
  v <- uniform(n, 564738291)
  w <- switch(weights, none = 1, mild = 0.2 + v, wild = exp(2.5 * qnorm(v)), zeros = pmax(v - 0.2, 0))
  y <- sin(5 * rank(x, ties.method = "min") / n) + noise * qnorm(uniform(n, 918273645))
  data.frame(x, y, w)
}

# Inside the data, across its gaps, and a little past its ends.
targets <- function(x) {
  rows <- sort(x)[round(seq(1, length(x), length.out = 6))]
  signif(c(rows, min(x) + diff(range(x)) * c(-0.02, 0.31, 0.57, 1.02)), 13)
}

loess_values <- function(d, span, degree = 2) {
  at <- targets(d$x)
  # R's standard errors take cubic time, and are NaN if a weight is 0.
  with_se <- nrow(d) <= 1200 && all(d$w > 0)
  fit <- loess(y ~ x, d, weights = w, span = span, degree = degree, surface = "direct",
               statistics = if (with_se) "exact" else "none")
  p <- predict(fit, data.frame(x = at), se = with_se)
  if (!with_se) return(list(at = at, fit = unname(p)))
  list(at = at, fit = unname(p$fit), se = signif(unname(p$se.fit), 7), sigma = fit$s, df = p$df,
       quantile = qt(0.975, p$df))
}

# Rounding decides which of two lines mgcv penalises more, so its curve depends on the units of
# x. `settled` looks for units in which it chooses as funcform always does.
gam_values <- function(d, settled = FALSE) {
  at <- targets(d$x)
  agrees <- function(unit) {
    s <- smoothCon(s(x, bs = "cs"), data.frame(x = d$x * unit))[[1]]
    line <- s$xp - s$xp[1]
    abs(sum(eigen(s$S[[1]])$vectors[, 9] * line)) > 0.999 * sqrt(sum(line^2))
  }
  unit <- if (settled) Find(agrees, seq(1, 3, by = 0.037)) else 1
  fit <- gam(y ~ s(x, bs = "cs"), data = transform(d, x = x * unit), weights = w, method = "REML")
  p <- predict(fit, data.frame(x = at * unit), se.fit = TRUE)
  list(at = at, fit = signif(as.vector(p$fit), 7), se = signif(as.vector(p$se.fit), 7), edf = sum(fit$edf))
}

cases <- function(text, values) {
  table <- read.table(text = text, header = TRUE)
  lapply(split(table, seq_len(nrow(table))), function(case) {
    c(list(case = as.list(case)), values(rows(case$shape, case$n, case$noise, case$weights), case))
  }) |> unname()
}

cars_rows <- data.frame(x = cars$speed, y = cars$dist, w = 1)
diamond_rows <- data.frame(x = log(diamonds$carat), y = log(diamonds$price), w = 1)

list(
  loess = cases("shape n noise weights span degree
    even 10 0.3 none 0.75 2
    even 12 0.3 wild 1 1
    even 100 0.3 none 0.29 2
    even 100 0.3 mild 0.75 0
    even 400 0.001 none 0.3 2
    even 400 0.3 none 0.03 2
    even 400 0.3 wild 0.75 2
    even 400 0.3 zeros 0.5 2
    even 80 0.3 none 2.5 2
    skewed 500 0.3 none 0.75 2
    skewed 500 0.01 mild 0.1 1
    tied 600 0.3 none 0.75 2
    tied 600 0.3 wild 0.6 1
    tied 8000 0.3 mild 0.75 2
    mostly_zero 300 0.3 none 0.75 2
    outliers 300 0.3 none 0.75 2
    outliers 300 0.3 mild 1.5 2
    clusters 300 0.3 none 0.5 2
    timestamps 200 0.3 none 0.5 2
    even 1100 0.3 wild 0.75 2
    skewed 1100 0.01 none 0.3 2
    skewed 8000 1 none 0.75 2
    skewed 8000 1 zeros 0.02 2
    mostly_zero 8000 1 mild 0.75 2
    outliers 5000 1 none 0.75 2
    outliers 8000 1 mild 1.5 1
    clusters 8000 1 none 0.5 2
    timestamps 8000 1 none 0.1 2", function(d, case) loess_values(d, case$span, case$degree)),
  gam = cases("shape n noise weights
    even 20 0.3 none
    even 300 2 mild
    even 300 0.3 zeros
    skewed 200 0.3 none
    skewed 5000 0.01 wild
    tied 500 1 none
    mostly_zero 5000 0.3 none
    outliers 3000 0.3 mild
    clusters 3000 0.3 none
    timestamps 300 0.3 none", function(d, case) gam_values(d, settled = TRUE)),
  cars = list(loess = loess_values(cars_rows, 0.75), gam = gam_values(cars_rows)),
  diamonds = list(loess = loess_values(diamond_rows, 0.75), gam = gam_values(diamond_rows)),
  fair_diamonds = loess_values(diamond_rows[diamonds$cut == "Fair", ], 0.75)
)
