"""LDA, QDA and Gaussian naive Bayes: each split's class means and covariances come from shared sums."""
