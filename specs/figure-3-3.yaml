# The graph is Figure 3.3 of Kush R. Varshney's "Trustworthy Machine Learning", chapter 3.
# The shares of employment are the book's; the other numbers are made up for this example.
name: A lender's assumptions, as a network

distributions:
  lending:
    network:
      employment: {pmf: {employed: 0.60, unemployed: 0.05, other: 0.35}}
      gender: {pmf: {female: 0.5, male: 0.5}}       # no arrow in, and none out
      income:                                       # in thousands a month
        parents: [employment]
        law:
          employed: gamma(shape = 4, rate = 1)
          unemployed: exponential(rate = 1.5)
          other: gamma(shape = 2, rate = 0.8)
      approval:                                     # a row for each employment, and a curve over income
        parents: [employment, income]
        pmf:
          employed:   {approve: 1 / (1 + exp(4 - income)), deny: rest}
          unemployed: {approve: 1 / (1 + exp(6 - income)), deny: rest}
          other:      {approve: 1 / (1 + exp(5 - income)), deny: rest}

harms:
  overreach: {when: approve and income < 1, cost: 5000}

requirements:
  # These follow from the arrows, whatever the numbers are.
  gender-blind: separated(gender; approval, income, employment)
  job-matters-directly: parent(employment, approval)
  income-does-not-hide-the-job: not separated(employment; approval | income)

  # These follow from the numbers.
  enough-approvals: P(approve) >= 30%
  earners-fare-well: P(approve | income > 6) >= 90%
  borrowers-earn-more: E(income | approve) >= E(income) + 1
  rare-overreach: P(harm) <= 0.2%
