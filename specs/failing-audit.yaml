# This spec fails on purpose: each failure shows what a report says about a different kind of claim.
# The counts are ProPublica's tables for COMPAS ("How We Analyzed the COMPAS Recidivism Algorithm", 2016).
name: COMPAS, as audited by ProPublica

distributions:
  defendants:
    variables: [race, reoffended, rated]
    counts:
      black: {no: {low: 990, high: 805}, yes: {low: 532, high: 1369}}
      white: {no: {low: 1139, high: 349}, yes: {low: 461, high: 505}}
    label: reoffended
    prediction: rated = high

requirements:
  # A high rating means about the same in both groups...
  same-meaning: gap(precision by race) <= 5%

  # ...but its mistakes fall unevenly. With different base rates, no imperfect model evens out all three.
  same-false-alarms: gap(fpr by race) <= 5%
  same-misses: gap(fnr by race) <= 5%
  equal-odds: independent(rated; race | reoffended) within 0.005 bits

  # One result for each group, so that a good average cannot hide a bad one.
  few-missed:
    require: fnr <= 30%
    for_each: race
