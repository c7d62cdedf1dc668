# TCGA liver hepatocellular carcinoma.
defaults:
  - tcga
  - _self_

name: tcga_lihc
cohort: LIHC
