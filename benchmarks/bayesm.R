# One chain of bayesm's mixed logit with its default priors. Arguments: folder, iterations.
# Reads design.csv and test.csv (respondent, choice, then the coded columns).
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
iterations <- as.integer(arguments[2])
design <- as.matrix(read.csv("design.csv", header = FALSE))
alternatives <- nrow(design) / sum(design[, 2] > 0)
people <- lapply(split(seq_len(nrow(design)), design[, 1]), function(rows) {
  choices <- design[rows, 2]
  list(y = choices[choices > 0], X = design[rows, -(1:2), drop = FALSE])
})

set.seed(1)
seconds <- system.time(capture.output(fit <- bayesm::rhierMnlRwMixture(
  Data = list(p = alternatives, lgtdata = people),
  Prior = list(ncomp = 1),
  Mcmc = list(R = iterations, keep = 10, nprint = 0)
)))[["user.self"]]

kept <- (iterations / 20 + 1):(iterations / 10)
population <- lapply(fit$nmix$compdraw[kept], `[[`, 1)
save <- function(values, name) writeBin(as.vector(values), name)
save(seconds, "seconds")
save(t(rowMeans(fit$betadraw[, , kept], dims = 2)), "weights")
save(aperm(fit$betadraw[, , kept[seq(1, length(kept), length.out = 10)]], c(2, 1, 3)), "draws")
save(sapply(population, `[[`, "mu"), "means")
save(sapply(population, function(draw) solve(tcrossprod(draw$rooti))), "covariances")

# The posterior predictive probability of each test task's choice.
test <- as.matrix(read.csv("test.csv", header = FALSE))
save(sapply(split(seq_len(nrow(test)), (seq_len(nrow(test)) - 1) %/% alternatives), function(rows) {
  scores <- test[rows, -(1:2), drop = FALSE] %*% fit$betadraw[test[rows[1], 1] + 1, , kept]
  odds <- exp(sweep(scores, 2, apply(scores, 2, max)))
  mean(odds[test[rows, 2] > 0, ] / colSums(odds))
}), "predictive")
