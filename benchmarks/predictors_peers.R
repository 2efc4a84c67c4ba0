# Called by predictors.py with a JSON object of {data, family, formulas}. It prints the median CPU
# seconds of five fits, and the log likelihood.
suppressMessages({library(glmmTMB); library(ordinal); library(jsonlite)})
job <- fromJSON(commandArgs(TRUE)[1])
data <- read.csv(job$data, stringsAsFactors = TRUE)
right_side <- function(parameters, otherwise) {
  own <- job$formulas[sub(" ~.*", "", job$formulas) %in% parameters]
  if (length(own) == 0) otherwise else as.formula(sub(".* ~", "~", own))
}
families <- list(
  zero_inflated_negative_binomial = nbinom2(), hurdle_negative_binomial = truncated_nbinom2(),
  negative_binomial_1 = nbinom1(), hurdle_gamma = ziGamma("log"), gaussian = gaussian()
)
formula <- as.formula(job$formulas[1])
if (job$family == "ordinal") data[[all.vars(formula)[1]]] <- ordered(data[[all.vars(formula)[1]]])
fit <- function() {
  if (job$family == "ordinal") return(clmm(formula, data = data))
  glmmTMB(formula, data, families[[job$family]], ziformula = right_side("zero", ~0),
          dispformula = right_side(c("shape", "sigma"), ~1))
}
height <- as.numeric(logLik(fit()))
seconds <- median(replicate(5, sum(system.time(fit())[1:2])))
cat(toJSON(list(seconds = seconds, height = height), auto_unbox = TRUE, digits = 10))
