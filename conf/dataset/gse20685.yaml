# 327 breast cancers in six subtypes (GEO GSE20685, GPL570).
defaults:
  - _shared
  - _self_

name: gse20685
label: subtype
