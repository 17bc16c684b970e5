# The sign-off of a regression model. The data is synthetic: see make_data.py.
name: House valuation, challenger sign-off

distributions:
  sales:
    data: sales.csv
    variables:                           # in thousands; the ranges bound the worst error that a sample may have missed
      price: {between: [50, 900]}
      estimate: {between: [50, 900]}
      champion: {between: [50, 900]}
    define:
      error: prediction - label
    label: price
    prediction: estimate
    confidence: 95%

harms:
  overvalued: {when: error > 0.15 * label, cost: error}

requirements:
  # Accuracy
  typical-error: mae <= 20
  large-errors: rmse <= 45
  explains-prices: r2 >= 0.85
  orders-houses: spearman(label, prediction) >= 0.95
  within-a-tenth: P(abs(error) <= 0.1 * label) >= 80%

  # Bias, in every region
  unbiased:
    require: -8 <= E(error) <= 8
    for_each: region

  # Against the model in production
  beats-champion: mae - mae(prediction = champion) <= 0
  fewer-overvaluations: P(harm) - P(harm(prediction = champion)) <= 0
