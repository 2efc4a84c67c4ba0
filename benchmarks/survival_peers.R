# Called by survival_peers.py: Rscript survival_peers.R JOBS OUT.
# JOBS is a JSON list of {formula, family, file}. OUT gets a line of JSON for each.
suppressMessages({library(survival); library(jsonlite)})
arguments <- commandArgs(TRUE)
out <- file(arguments[2], "w")
for (job in fromJSON(arguments[1], simplifyDataFrame = FALSE)) {
  data <- read.csv(job$file)
  formula <- as.formula(job$formula)
  seconds <- c()
  while (length(seconds) < job$runs && (length(seconds) < 3 || sum(seconds) < 1)) {
    start <- Sys.time()
    fit <- if (job$family == "cox") coxph(formula, data) else survreg(formula, data, dist = job$family)
    seconds <- c(seconds, as.numeric(Sys.time() - start, units = "secs"))
  }
  result <- list(seconds = median(seconds), estimates = I(unname(coef(fit))),
                 errors = I(unname(sqrt(diag(vcov(fit)))[seq_along(coef(fit))])))
  writeLines(toJSON(result, auto_unbox = TRUE, digits = 10), out)
}
close(out)
