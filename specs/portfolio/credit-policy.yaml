# One standard for every credit model. champion.yaml and challenger.yaml include it.
name: Retail credit standard
policy:
  parameters:
    floor: {default: 0.75, between: [0.7, 1]}
  waivers: {owner: required}

requirements:
  ranks: {require: auc >= floor, confidence: 95%, references: [Standard 4.1]}
  finds-defaults: {require: recall >= 40%, for_each: protected, confidence: 95%, references: [Standard 5.2]}
  even-refusals: {require: gap(selection_rate by protected) <= 5%, references: [Standard 5.3]}
