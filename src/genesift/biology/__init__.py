"""What the genes mean: co-expression, enrichment and the protein network."""
