title: The PGSA paper, repeated
introduction: >-
  PGSA, GA, PSO and ICA as in Tahmouresi et al. (2022), each the best of 30 runs of 480 evaluations, beside
  sift and random genes. The paper's accuracy is measured on the samples that chose the genes, so the honest
  estimate of one run stands beside it.
cohorts: [gse20685]
cohort_overrides:  # the paper keeps 233 of the 327 samples without saying which; this draw follows the seed
  gse20685: ["dataset.subsample.type IV=40", "dataset.subsample.type VI=40"]
only: null
explained: [pgsa, sift]

parts:
  paper:
    title: Paper's protocol
    command: compare
    overrides:
      - protocol=paper_pgsa
      - protocol.runs=30
      - methods=[pgsa,ga,pso,ica,sift,random]
      - compare.ga={n_genes:75,pool:false,n:60,iterations:8,svm:polynomial,metric:accuracy,validation:0.3}
      - compare.pso={n_genes:75,pool:false,n:60,iterations:8,svm:polynomial,metric:accuracy,validation:0.3}
      - compare.ica={n_genes:75,pool:false,n:60,iterations:8,svm:polynomial,metric:accuracy,validation:0.3}
      - compare.sift.n_genes=75
      - compare.random.n_genes=75

published:
  - title: Table 2, the best of 30 runs on GSE20685
    rows:
      - [Method, Accuracy, Best kernel, Genes]
      - [GA, 0.721, quadratic, 76]
      - [PSO, 0.687, quadratic, 77]
      - [ICA, 0.794, cubic, 76]
      - [PGSA, 0.845, quadratic, 73]
  - title: Table 3, by subtype
    rows:
      - [Rate, Method, I, II, III, IV, V, VI]
      - [TPR, GA, 1.0, 0.85, 0.63, 0.63, 0.79, 0.59]
      - [TPR, PSO, 1.0, 0.62, 0.64, 0.57, 0.80, 0.59]
      - [TPR, ICA, 0.94, 0.79, 0.77, 0.76, 0.82, 0.72]
      - [TPR, PGSA, 0.94, 0.87, 0.81, 0.77, 0.94, 0.80]
      - [PPV, GA, 0.81, 0.65, 0.73, 0.68, 0.80, 0.65]
      - [PPV, PSO, 0.65, 0.62, 0.78, 0.57, 0.90, 0.57]
      - [PPV, ICA, 0.81, 0.76, 0.83, 0.72, 0.80, 0.82]
      - [PPV, PGSA, 0.84, 0.79, 0.85, 0.90, 0.80, 0.88]
      - [F1, GA, 0.90, 0.73, 0.67, 0.65, 0.80, 0.62]
      - [F1, PSO, 0.79, 0.62, 0.70, 0.57, 0.85, 0.58]
      - [F1, ICA, 0.87, 0.78, 0.80, 0.74, 0.81, 0.77]
      - [F1, PGSA, 0.89, 0.83, 0.83, 0.83, 0.87, 0.83]
