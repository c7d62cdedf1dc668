name: egsg
_target_: genesift.selectors.EGSG
top: 15  # most relevant genes of each group that may be drawn
subsets: 30  # random subsets that vote
