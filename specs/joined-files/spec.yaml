# A release gate whose predictions, labels and baseline lie in separate files, each in its own order.
# The data is synthetic: see make_data.py.
name: Fracture triage, release gate

distributions:
  holdout:
    data: predictions.csv
    join:
      # A study that is in only one of the files is an error, so a model cannot skip the hard ones.
      truth: {data: labels.csv, on: study_id}
      old: {data: last-release.csv, on: {study_id: id}}
      # Many studies share a clinic, and a clinic may have none.
      place: {data: clinics.csv, on: clinic, unmatched: lookup}
    label: truth.fracture
    prediction: score >= 0.4
    confidence: 95%

requirements:
  ranks-well: auc >= 0.95
  no-regression: auc - auc(score = old.score) >= -0.01
  finds-fractures: {require: recall >= 85%, for_each: place.setting}
