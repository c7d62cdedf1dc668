# TCGA lung adenocarcinoma.
defaults:
  - tcga
  - _self_

name: tcga_luad
cohort: LUAD
