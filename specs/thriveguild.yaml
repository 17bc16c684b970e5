# ThriveGuild is the fictional lender of Kush R. Varshney's "Trustworthy Machine Learning".
# The applicants' table is the book's; the other numbers are made up for this example.
name: ThriveGuild lending

# What nobody knows. A requirement passes only if it holds for every one of these.
possibilities:
  economy:
    scenarios:
      boom:   {default_rate: 3%, loss: 6000}
      steady: {default_rate: 5%, loss: 7000}
      bust:   {default_rate: 8%, loss: 9000}

# What is known, as probabilities.
distributions:
  applicants:
    variables: [employment, approval]
    pmf:
      employed:   {approve: 0.20, deny: 0.40}
      unemployed: {approve: 0.01, deny: 0.04}
      other:      {approve: 0.10, deny: 0.25}

  # The model grants 95% of the loans that would be repaid, and 20% of those that would not.
  lending:
    variables: [gender, repays, decision]
    pmf:
      female: &either
        yes:
          grant:  0.5 * (1 - economy.default_rate) * 0.95
          refuse: 0.5 * (1 - economy.default_rate) * 0.05
        no:
          grant:  0.5 * economy.default_rate * 0.20
          refuse: 0.5 * economy.default_rate * 0.80
      male: *either
    label: repays
    prediction: decision = grant

# What hurts. An outcome is a harm when it costs more than the threshold.
harm_threshold: 1000
harms:
  bad_loan:      {when: grant and not repays, cost: economy.loss}
  lost_customer: {when: refuse and repays, cost: 400}

# What must hold.
requirements:
  accurate:     accuracy >= 0.92
  rare-harm:    P(harm) <= 2%
  bounded-risk: risk <= 200
  mild-refusal: not possible(harm(lost_customer))
  predictable:  H(approval | employment) <= 0.9 bits
  equal-odds:   independent(decision; gender | repays)
