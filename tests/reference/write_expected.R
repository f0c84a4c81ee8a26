# Writes the values that the tests expect, so that the tests themselves need no R.
# From the repository's root: Rscript tests/reference/write_expected.R [topic ...]
# Needs the packages car, ellipse, forcats, jsonlite, MASS, mgcv and sandwich.

# funcform gives ordered factors treatment coding too.
options(contrasts = c("contr.treatment", "contr.treatment"))

diamonds <- read.csv("data/diamonds.csv")
diamonds <- subset(diamonds, x > 0 & y > 0 & z > 0 & y < 20 & z < 10)
diamonds <- transform(
  subset(diamonds, carat <= quantile(carat, 0.99)),
  cut = factor(cut, c("Fair", "Good", "Very Good", "Premium", "Ideal")),
  color = factor(color, c("J", "I", "H", "G", "F", "E", "D")),
  clarity = factor(clarity, c("I1", "SI2", "SI1", "VS2", "VS1", "VVS2", "VVS1", "IF"))
)

topics <- commandArgs(trailingOnly = TRUE)
if (length(topics) == 0) topics <- sub("[.]R$", "", list.files("tests/reference/topics"))

# Each topic's file ends in the list to save.
for (topic in topics) {
  set.seed(1)
  expected <- source(sprintf("tests/reference/topics/%s.R", topic), local = new.env())$value
  jsonlite::write_json(
    expected, sprintf("tests/reference/expected/%s.json", topic),
    digits = I(15), auto_unbox = TRUE, na = "null", dataframe = "columns"
  )
}
