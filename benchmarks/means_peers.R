# Marginal means, differences and tests for means_peers.py: Rscript means_peers.R jobs.json out.json
suppressMessages({library(lmerTest); library(glmmTMB); library(mgcv); library(emmeans)})
paths <- commandArgs(TRUE)
emm_options(lmer.df = "satterthwaite")

answer <- function(job) {
  data <- read.csv(job$data, stringsAsFactors = TRUE)
  formula <- as.formula(job$formula)
  fit <- switch(job$peer,
    lm = lm(formula, data),
    clm = do.call(ordinal::clm, list(formula, data = transform(data, rating = factor(rating)))),
    lmer = do.call(lmer, list(formula, data)),
    glmmTMB = do.call(glmmTMB, list(formula, data, family = job$family)),
    gam = do.call(gam, list(formula, data = data, family = job$family, method = "REML")))
  grid <- suppressMessages(emmeans(fit, job$name, by = job$by, at = lapply(job$at, unlist), data = data))
  numbers <- function(table, columns) unname(as.matrix(as.data.frame(table)[columns]))
  pairs <- summary(pairs(grid))
  found <- list(means = numbers(grid, c("emmean", "SE", "df")),
                differences = numbers(pairs, c("estimate", "SE", "df", "p.value")))
  if (job$peer == "lmer") found$anova <- numbers(anova(fit), c("NumDF", "DenDF", "F value", "Pr(>F)"))
  if (job$peer == "gam") found$smooths <- numbers(summary(fit)$s.table, c("edf", "p-value"))
  found
}
jsonlite::write_json(lapply(jsonlite::read_json(paths[1]), answer), paths[2], digits = 10)
