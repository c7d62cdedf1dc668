# Your own files: set dataset.path.
defaults:
  - _shared
  - _self_

name: file
