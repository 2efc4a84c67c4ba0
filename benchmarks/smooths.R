# Called by smooths.py: Rscript smooths.R JOBS OUT.
# JOBS is a JSON list of {formula, family, columns, file}, where the file holds the columns' doubles in
# turn. OUT gets, for each, the CPU seconds of the fit and then the rows' links and standard errors.
suppressMessages({library(mgcv); library(jsonlite)})
arguments <- commandArgs(TRUE)
invisible(gam(y ~ s(x), data = data.frame(x = 1:50, y = sin(1:50)), method = "REML"))  # loads the code

out <- file(arguments[2], "wb")
for (job in fromJSON(arguments[1], simplifyDataFrame = FALSE)) {
  values <- readBin(job$file, "double", file.size(job$file) / 8)
  data <- setNames(as.data.frame(matrix(values, ncol = length(job$columns))), job$columns)
  took <- system.time(fit <- gam(as.formula(job$formula), job$family, data, method = "REML"), gcFirst = FALSE)
  link <- predict(fit, se.fit = TRUE)
  writeBin(c(took[[1]] + took[[2]], as.vector(link$fit), as.vector(link$se.fit)), out)
}
close(out)
