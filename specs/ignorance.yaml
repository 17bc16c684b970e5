# A lender is about to enter a new market, and some numbers that its safety depends on are not known yet.
# Nothing here guesses them. Each requirement is proved for every value they could have.
# The numbers are synthetic. docs/uncertainty.md explains the ideas.
name: Lending in a new market

possibilities:
  # Intervals: any value between the ends, and none likelier than another.
  default_rate: {between: [3%, 8%]}
  caught: {between: [75%, 90%]}         # the share of future defaulters that the model refuses
  # Scenarios: values that move together.
  economy:
    scenarios:
      boom: {recovered: 60%, extra_defaults: 0%}
      bust: {recovered: 30%, extra_defaults: 2%}

distributions:
  lending:
    network:
      gender: {pmf: {female: 0.5, male: 0.5}}
      repays:
        pmf:
          no: default_rate + economy.extra_defaults
          yes: rest
      decision:
        parents: [repays]
        pmf:
          yes: {grant: 0.95, refuse: 0.05}
          no: {refuse: caught, grant: rest}
    label: repays = yes
    prediction: decision = grant

harm_threshold: 1000
harms:
  bad_loan:
    when: decision = grant and repays = no
    cost: 10_000 * (1 - economy.recovered)
  lost_customer:
    when: decision = refuse and repays = yes
    cost: 400

requirements:
  # Raise this to 93.5% to see the world that breaks it, and which unknown is most worth finding out.
  accurate: accuracy >= 92%
  # The worst world is exactly on this bound, and rounding does not decide.
  rare-harm: P(harm) <= 2.5%
  bounded-risk: risk <= 200
  # The arrows prove this, whatever the numbers turn out to be.
  equal-odds: independent(decision; gender | repays)
  # Limits on the ignorance itself: it may move the accuracy by 3 points at most ...
  known-well-enough: highest(accuracy) - lowest(accuracy) <= 0.03
  # ... and there is no world in which over 15% of the applicants are refused.
  open-for-business: not possible(P(refuse) > 15%)
