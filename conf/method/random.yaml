name: random
_target_: genesift.selectors.RandomGenes
