# The bundled leukaemia cohort (Chiaretti et al., Blood 2004); needs no network.
defaults:
  - _shared
  - _self_

name: demo
