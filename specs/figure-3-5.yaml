# The graph is Figure 3.5 of Kush R. Varshney's "Trustworthy Machine Learning", chapter 3.
# It has no numbers, so whatever passes here holds for every distribution with these arrows.
name: What the arrows alone prove

distributions:
  figure:
    graph:
      - A1 -> A3 -> A4 -> A6
      - A2 -> A3 -> A5

requirements:
  # The book's question. A3 is all that A4 and A5 have in common, so knowing it cuts them apart.
  common-cause-known: separated(A4; A5 | A2, A3)
  common-cause-hidden: not separated(A4; A5 | A2)

  # Knowing a link of a chain blocks it.
  chain-blocked: separated(A1; A6 | A4)

  # Two causes are independent until their effect, or anything that follows from it, is seen.
  causes-apart: independent(A1; A2)
  effect-seen: not separated(A1; A2 | A3)
  descendant-seen: not separated(A1; A2 | A6)

  upstream: ancestor(A1, A6) and not parent(A1, A6)
