# A safety spec. Run it with: safetyspec check
# The numbers are made up: replace them with your own, or start from a file with init --data.
name: My model

# What is known. For rows in a file, write `data: predictions.csv` in place of variables and counts.
distributions:
  holdout:
    variables: [group, label, prediction]
    counts:
      a: {yes: {yes: 460, no: 40}, no: {yes: 25, no: 475}}
      b: {yes: {yes: 450, no: 50}, no: {yes: 30, no: 470}}
    confidence: 95%  # claims are about the population behind the rows

# What nobody knows. A requirement passes only if it holds for every value.
possibilities:
  loss: {between: [500, 2000]}

# What hurts. An entry is a harm when it costs more than the threshold.
harm_threshold: 100
harms:
  missed_case: {when: label and not prediction, cost: loss}
  false_alarm: {when: prediction and not label, cost: 20}

# What must hold.
requirements:
  accurate: accuracy >= 90%
  rare-harm: P(harm) <= 6%
  bounded-risk: risk <= 120
  even: gap(recall by group) <= 10%
  thorough:
    require: recall >= 85%
    for_each: group
    # severity: warning
    # waiver: {reason: retraining, until: 2030-03-31, owner: model risk}
