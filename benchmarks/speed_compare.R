# What compare does with counts, as a script for edgeR and limma.
# Usage: Rscript speed_compare.R counts.csv samples.csv folder [figures]

suppressPackageStartupMessages(library(edgeR))

args <- commandArgs(trailingOnly = TRUE)
out <- args[3]
dir.create(out, showWarnings = FALSE)

counts <- as.matrix(read.csv(args[1], row.names = 1, check.names = FALSE))
sheet <- read.csv(args[2], row.names = 1)
group <- factor(sheet[colnames(counts), "diagnosis"], c("control", "case"))

# compare's filter: three reads at the median depth, in a tenth of the samples or in 10
depth <- colSums(counts)
needed <- min(min(table(group)) / 2, max(10, ncol(counts) / 10))
keep <- rowSums(cpm(counts) >= 3e6 / median(depth)) >= needed

reads <- calcNormFactors(DGEList(counts[keep, ]), method = "TMM")
log_cpm <- cpm(reads, log = TRUE, prior.count = 2)
fit <- eBayes(lmFit(log_cpm, model.matrix(~group)), trend = TRUE)
top <- topTable(fit, coef = 2, number = Inf, sort.by = "P", confint = TRUE)

write.csv(top, file.path(out, "differential.csv"))
write.csv(round(log_cpm, 5), file.path(out, "normalised.csv"))

save_figure <- function(name, width, height, draw) {
  pdf(file.path(out, paste0(name, ".pdf")), width, height)
  draw()
  dev.off()
  png(file.path(out, paste0(name, ".png")), width, height, units = "in", res = 300)
  draw()
  invisible(dev.off())
}

by_group <- function(values, ...) {
  stripchart(values ~ group, vertical = TRUE, method = "jitter", pch = 16, col = 1:2, ...)
}

if ("figures" %in% args) {
  save_figure("volcano", 3.5, 3.5, function() {
    height <- -log10(top$P.Value)
    plot(top$logFC, height, pch = 16, cex = 0.5, col = 1 + (top$adj.P.Val < 0.05),
         xlab = "log2 fold change", ylab = "-log10 p")
    text(top$logFC[1:6], height[1:6], rownames(top)[1:6], pos = 1, cex = 0.6)
  })

  save_figure("dots", 7, 4.5, function() {
    par(mfrow = c(2, 3))
    for (assay in rownames(top)[1:6]) {
      by_group(log_cpm[assay, ], main = assay, ylab = "log2 CPM")
    }
  })

  abundant <- order(fit$Amean, decreasing = TRUE)[1:200]
  components <- prcomp(t(log_cpm[abundant, ]), rank. = 2)$x
  detected <- colSums(counts > 0)
  red_cell <- log_cpm["hsa-miR-451a", ] - log_cpm["hsa-miR-23a-3p", ]
  save_figure("samples", 7, 3, function() {
    par(mfrow = c(1, 4))
    plot(components, pch = 16, col = group)
    by_group(depth, ylab = "reads", log = "y")
    by_group(detected, ylab = "assays detected")
    by_group(red_cell, ylab = "haemolysis")
  })
}
