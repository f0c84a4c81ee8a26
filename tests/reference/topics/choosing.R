# AIC for the untransformed response is the model's own, less twice the log Jacobian.
criteria <- function(formula, slope, weights = NULL) {
  fit <- do.call(lm, list(formula, cars, weights = weights))
  list(aic = AIC(fit) - 2 * sum(log(slope)), bic = BIC(fit) - 2 * sum(log(slope)))
}
added <- function(name) {
  small <- lm(log(price) ~ log(carat), diamonds)
  large <- update(small, paste(". ~ . +", name))
  list(
    r_squared_gain = summary(large)$r.squared - summary(small)$r.squared,
    partial_r_squared = 1 - deviance(large) / deviance(small),
    bic_change = BIC(large) - BIC(small)
  )
}
list(
  cars = list(
    "dist ~ speed" = criteria(dist ~ speed, 1),
    "dist ~ I(speed^2)" = criteria(dist ~ I(speed^2), 1),
    "sqrt(dist) ~ speed" = criteria(sqrt(dist) ~ speed, 0.5 / sqrt(cars$dist)),
    "log(dist) ~ log(speed)" = criteria(log(dist) ~ log(speed), 1 / cars$dist)
  ),
  best = criteria(I(dist^(1 / 3)) ~ sqrt(speed), cars$dist^(-2 / 3) / 3),
  weighted = criteria(log(dist) ~ speed, 1 / cars$dist, 1 / cars$speed),
  added = sapply(c("clarity", "color", "cut"), added, simplify = FALSE)
)
