name: mrmr
_target_: genesift.selectors.MRMR
