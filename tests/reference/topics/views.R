# Regions, bands and diagnostics, as they are drawn.
straight <- lm(dist ~ speed, cars)
four_cs <- lm(log(price) ~ log(carat) + cut + color + clarity, diamonds)
weighted <- lm(dist ~ speed, cars, weights = 1 / speed)
speeds <- data.frame(speed = seq(0, 25, length.out = 60))
by_cut <- lapply(split(diamonds, diamonds$cut)["Fair"], function(rows) {
  at <- seq(min(log(rows$carat)), max(log(rows$carat)), length.out = 80)
  smooth <- loess(y ~ x, data.frame(x = log(rows$carat), y = log(rows$price)), surface = "direct")
  list(carat = exp(at), price = exp(unname(predict(smooth, data.frame(x = at)))))
})

list(
  ellipse = unname(ellipse::ellipse(straight, npoints = 50)),
  weighted_ellipse = unname(ellipse::ellipse(weighted, npoints = 20, level = 0.8)),
  pair_ellipse = unname(ellipse::ellipse(four_cs, which = c(2, 6), npoints = 20)),
  band = unname(predict(straight, speeds, interval = "confidence")),
  quantiles = sort(qqnorm(rstandard(straight), plot.it = FALSE)$x),
  standardised = sort(unname(rstandard(straight))),
  without_49 = unname(coef(lm(dist ~ speed, cars[-49, ]))),
  fair = by_cut$Fair
)
