# TCGA stomach adenocarcinoma.
defaults:
  - tcga
  - _self_

name: tcga_stad
cohort: STAD
