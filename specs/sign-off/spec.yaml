# The sign-off of a new credit model against the one in production. The data is synthetic: see make_data.py.
name: Consumer loans, challenger sign-off
version: "2.0"
metadata: {owner: Model risk, tier: 1}

under: holdout
distributions:
  holdout:
    data: holdout.csv
    variables:
      amount: {between: [0, 20_000]}     # the largest loan on offer, which bounds the mean cost
    define:
      age_band: bins(age, 30, 60)
    label: defaulted
    score: pd
    prediction: pd >= 0.3                # the positive class is "will default", and is refused
    confidence: 95%                      # so each claim is about all applicants, not just these rows
  live:
    data: live.csv
    confidence: 95%

harm_threshold: 1000
harms:
  write_off:     {when: defaulted and not prediction, cost: 0.6 * amount}
  lost_interest: {when: prediction and not defaulted, cost: 0.04 * amount}

requirements:
  # Performance
  ranks-well: auc >= 0.83
  finds-defaults: recall >= 55%
  beats-champion: accuracy - accuracy(prediction = champion_pd >= 0.3) >= 0

  # Calibration
  sharp: brier <= 0.11
  calibrated: ece <= 0.03

  # Cost
  rare-harm: P(harm) <= 8%
  affordable: risk <= 260

  # Fairness
  even-refusals: gap(selection_rate by sex) <= 5%
  works-at-any-age:
    require: accuracy >= 80%
    for_each: age_band

  # Drift
  stable-scores: PSI(live.pd || holdout.pd, bins = 10) <= 0.1
  stable-regions: TV(live.region || holdout.region) <= 0.05
