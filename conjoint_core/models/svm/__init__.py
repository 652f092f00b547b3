"""The heterogeneity-controlled SVM, its variants, and the SVMs that its paper compares."""
