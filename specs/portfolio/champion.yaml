# The model in production, held to the standard as it is. The data is synthetic: see ../sign-off/make_data.py.
name: Consumer loans, champion
include:
  credit: credit-policy.yaml

distributions:
  holdout:
    data: ../sign-off/holdout.csv
    label: defaulted
    score: champion_pd
    prediction: champion_pd >= 0.3
    define: {protected: sex}
