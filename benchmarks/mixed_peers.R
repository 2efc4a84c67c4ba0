# Called by mixed_peers.py: Rscript mixed_peers.R JOBS OUT.
# JOBS is a JSON list of {formula, family, data, nulls}. OUT gets a line of JSON for each.
suppressMessages({library(lmerTest); library(glmmTMB); library(jsonlite)})
arguments <- commandArgs(TRUE)
quietly <- function(code) tryCatch(suppressMessages(suppressWarnings(code)), error = function(e) NA)
# Unlike logLik, this has a value where the Hessian is singular.
tmb_maximum <- function(formula, data, family) {
  quietly(-glmmTMB(formula, data, family = family, se = FALSE)$fit$objective)
}

out <- file(arguments[2], "w")
for (job in fromJSON(arguments[1], simplifyDataFrame = FALSE)) {
  formula <- as.formula(job$formula)
  data <- as.data.frame(job$data)
  family <- if (job$family == "negative_binomial") "nbinom2" else job$family
  result <- list(glmmTMB = tmb_maximum(formula, data, get(family)()))
  if (family == "gaussian") {
    result$lme4 <- quietly(as.numeric(logLik(lme4::lmer(formula, data, REML = FALSE))))
    restricted <- quietly(lmer(formula, data))
    result$reml <- quietly(as.numeric(logLik(restricted)))
    result$df <- quietly(unname(coef(summary(restricted))[, "df"]))
    result$p_values <- lapply(seq_len(nrow(job$nulls)), function(k) {
      data$y <- job$nulls[k, ]
      fit <- quietly(lmer(formula, data, control = lmerControl(calc.derivs = FALSE)))
      quietly(unname(coef(summary(fit))[-1, "Pr(>|t|)"]))
    })
  }
  writeLines(toJSON(result, auto_unbox = TRUE, digits = 10, na = "null"), out)
  flush(out)
}
