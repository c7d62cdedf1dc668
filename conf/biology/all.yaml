# Every analysis, downloading current GO and STRING once.
defaults: [auto, _self_]
download: true
