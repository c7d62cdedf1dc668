# A GEO series or DataSet.
defaults:
  - _shared
  - _self_

name: geo
accession: null  # GSE14520 or GDS507; a list is merged, each series a batch
platform: null  # GPL571, where the series has several
