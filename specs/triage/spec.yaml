# The sign-off of a model with three classes. The data is synthetic: see make_data.py.
name: Referral triage, challenger sign-off

distributions:
  holdout:
    data: holdout.csv
    variables:
      need: [routine, soon, urgent]
      triaged: [routine, soon, urgent]
    label: need
    prediction: triaged
    score: {routine: p_routine, soon: p_soon, urgent: p_urgent}
    confidence: 95%

harms:
  urgent_missed: {when: label = urgent and prediction != urgent, cost: 50}
  false_alarm:   {when: label != urgent and prediction = urgent, cost: 5}

requirements:
  # Every class counts the same, however rare
  all-classes: f1(average = macro) >= 0.82
  beyond-chance: kappa >= 0.75
  ranks-well: auc(average = macro) >= 0.95
  second-guess: top_k_accuracy(k = 2) >= 97%
  sharp: brier <= 0.2

  # The class that matters most
  finds-urgent:
    require: recall(class = urgent) >= 70%
    for_each: shift
  urgent-queue: recall(class = urgent, specificity = 90%) >= 88%

  # The same harms, with the model in production as the prediction
  beats-champion: risk - risk(prediction = champion) <= 0
