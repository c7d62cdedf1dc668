name: sift
_target_: genesift.selectors.Sift
shrinkage: 0.8  # how far correlations between genes are distrusted, from 0 to 1
noise: 2.0  # variance added to every gene, in median variances; more prefers large fold changes
abundance: 1.25  # how strongly well-expressed genes are preferred; 0 for not at all
min_genes: 5  # with n_genes unset, the smallest panel that is chosen
max_genes: 50  # with n_genes unset, the most genes that are tried
