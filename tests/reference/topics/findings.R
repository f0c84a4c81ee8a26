# Robust fits and errors for dependent rows, with the tables, which come from R and MASS.
library(sandwich)
labelled <- function(table) cbind(label = rownames(table), table)
animals <- MASS::Animals
hills <- MASS::hills
stars <- robustbase::starsCYG
lake <- data.frame(year = 1875:1972, level = as.numeric(LakeHuron))
chicks <- with(ChickWeight, data.frame(
  weight, Time, Chick = as.integer(as.character(Chick)), Diet = as.integer(Diet)
))
belts <- data.frame(month = 1:192, Seatbelts[, c("drivers", "kms", "PetrolPrice", "law")])

robust <- function(formula, data) {
  fit <- robustbase::lmrob(as.formula(formula), data)
  list(
    formula = formula, coef = unname(coef(fit)), errors = unname(sqrt(diag(vcov(fit)))),
    scale = fit$scale, r_squared = summary(fit)$r.squared
  )
}
hac <- function(fit) unname(sqrt(diag(NeweyWest(fit))))
growth <- lm(log(weight) ~ Time * factor(Diet), chicks)
by_chick <- vcovCL(growth, cluster = ~Chick, type = "HC1")

list(
  tables = list(
    animals = labelled(animals), hills = labelled(hills), stars = stars, lake = lake,
    chicks = chicks, belts = belts, longley = longley, stackloss = stackloss,
    hbk = robustbase::hbk, anscombe = anscombe
  ),
  robust = list(
    animals = robust("log(brain) ~ log(body)", animals),
    hills = robust("time ~ dist + climb", hills),
    stars = robust("log.light ~ log.Te", stars),
    hbk = robust("Y ~ X1 + X2 + X3", robustbase::hbk),
    chicks = robust("log(weight) ~ Time + factor(Diet)", chicks)
  ),
  hac = list(
    lake = hac(lm(level ~ year, lake)),
    mean = hac(lm(level ~ 1, lake)),
    belts = hac(lm(log(drivers) ~ log(kms) + PetrolPrice + law, belts)),
    weighted = hac(lm(drivers ~ PetrolPrice, belts, weights = kms)),
    counts = hac(glm(drivers ~ PetrolPrice + law, poisson, belts))
  ),
  by_term = car::Anova(growth, vcov. = by_chick)$F[1:3],
  nested = car::linearHypothesis(growth, car::matchCoefs(growth, "Diet"), vcov. = by_chick)$F[2],
  inflation = car::vif(lm(Employed ~ ., longley))[["GNP"]]
)
