# The peers' held-out error, size and CPU time on one table. accuracy.py runs it.
suppressMessages({library(mgcv); library(earth)})

table <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
folds <- table$fold
table$fold <- NULL
is_binary <- length(unique(table$y)) == 2
family <- if (is_binary) binomial() else gaussian()

# A smooth that can shrink to nothing, with no more knots than the rows and values allow.
smooth_of <- function(rows, name) {
  values <- rows[[name]]
  knots <- min(10, length(unique(values)) - 1, if (ncol(rows) > 13) 5, nrow(rows) %/% ncol(rows))
  if (is.numeric(values) && knots > 3) sprintf("s(%s, bs = 'cs', k = %d)", name, knots) else name
}

peers <- list(
  straight = function(rows) glm(y ~ ., family, rows),
  mgcv = function(rows) {
    terms <- vapply(setdiff(names(rows), "y"), smooth_of, "", rows = rows)
    bam(reformulate(terms, "y"), family, rows)
  },
  earth = function(rows) earth(y ~ ., rows, degree = 2, glm = if (is_binary) list(family = family))
)

score <- function(peer) {
  invisible(peer(table))  # Loads the code, outside the timing.
  by_fold <- sapply(unique(folds), function(fold) {
    cpu <- sum(system.time(fit <- peer(table[folds != fold, ]), gcFirst = FALSE)[1:2])
    held <- table[folds == fold, ]
    misses <- held$y - predict(fit, held, type = "response")
    size <- if (is.null(fit$edf)) length(fit$coefficients) else sum(fit$edf)
    c(error = sum(misses^2) / nrow(table) * length(unique(folds)), size = size, cpu = cpu)
  })
  rowMeans(by_fold)
}

write.csv(t(suppressWarnings(sapply(peers, score))))
