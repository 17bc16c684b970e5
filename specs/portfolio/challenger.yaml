# Its successor, held to a higher floor and to a requirement of its own. The data is synthetic.
name: Consumer loans, challenger
include:
  credit: {file: credit-policy.yaml, with: {floor: 0.83}}

distributions:
  holdout:
    data: ../sign-off/holdout.csv
    label: defaulted
    score: pd
    prediction: pd >= 0.3
    define: {protected: sex}

requirements:
  sharp: {require: brier <= 0.11, confidence: 95%}
