# A TCGA cohort from UCSC Xena's GDC hub: primary tumour against normal tissue.
defaults:
  - _shared
  - _self_

name: tcga
cohort: null  # such as BRCA
unit: fpkm  # fpkm, tpm or counts
protein_coding: true  # false keeps every gene
