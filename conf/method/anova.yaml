name: anova
_target_: genesift.selectors.Anova
