library(forcats)

# d and b tie in count, a and e tie too, z is unused, and two values are missing.
f <- factor(
  c("c", "b", NA, "d", "c", "a", "c", "d", "b", "c", NA, "e", "c", "c", "c"),
  levels = c("d", "z", "a", "c", "b", "e")
)
by <- c(5, 2, 1, 2, 9, 7, 1, 2, 2, 30, 4, 0, 3, 3, 4)
used <- fct_drop(f)
even <- factor(c("a", "a", "b", "b", "c", "c"))

saved <- function(x) list(values = I(as.character(x)), levels = I(levels(x)))
c(list(by = by), lapply(list(
  f = f,
  rev = fct_rev(f),
  relevel = fct_relevel(f, "b", "a"),
  relevel_after = fct_relevel(f, "d", after = 2),
  relevel_last = fct_relevel(f, "d", "z", after = Inf),
  reorder = fct_reorder(f, by),
  reorder_desc = fct_reorder(used, by, .desc = TRUE),
  reorder_max = fct_reorder(used, by, max),
  collapse = fct_collapse(f, late = c("e", "a"), early = c("b", "z")),
  collapse_into_level = fct_collapse(f, b = c("d", "e")),
  collapse_other = fct_collapse(f, late = c("e", "a"), other_level = "rest"),
  lump = fct_lump(f),
  lump_even = fct_lump(even),
  lump_n1 = fct_lump(f, n = 1),
  lump_tie = fct_lump(f, n = 2),
  lump_only_unused = fct_lump(f, n = 5),
  lump_one_level = fct_lump(factor(c("a", "a", "b")), n = 1),
  lump_none = fct_lump(f, n = 9),
  lump_rarest = fct_lump(f, n = -2),
  lump_prop = fct_lump(f, prop = 0.1),
  lump_prop_of_all_rows = fct_lump(f, prop = 0.14),
  lump_prop_rarest = fct_lump(f, prop = -0.1),
  lump_prop_one_level = fct_lump(factor(c("a", "a", "b")), prop = 0.4)
), saved))
