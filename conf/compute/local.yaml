name: local
jobs: null  # threads; unset, every usable core
