# Called by row_kinds.py: Rscript row_kinds.R CSV CALL SECONDS.
# It prints the median seconds of the call on `data`, and its log likelihood.
suppressMessages({library(survival); library(nlme); library(metafor)})
arguments <- commandArgs(TRUE)
data <- read.csv(arguments[1], stringsAsFactors = TRUE)
call <- str2lang(arguments[2])
seconds <- c()
while (length(seconds) < 7 && sum(seconds) < as.numeric(arguments[3])) {
  start <- Sys.time()
  fit <- eval(call)
  seconds <- c(seconds, as.numeric(Sys.time() - start, units = "secs"))
}
cat(median(seconds), format(as.numeric(logLik(fit)), digits = 12))
