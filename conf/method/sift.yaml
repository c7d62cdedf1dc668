name: sift
_target_: genesift.selectors.Sift
shrinkage: 0.75  # how far correlations between genes are distrusted, from 0 to 1
noise: 1.5  # variance added to every gene, in median variances; more prefers large fold changes
max_genes: 50  # the largest panel considered when n_genes is unset
