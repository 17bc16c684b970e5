# A safety case for a driverless shuttle, before any data: a fault tree, harms in two units, and what a
# second sensor must buy. Probabilities are for one trip. The numbers are synthetic.
name: Shuttle safety case

values:
  leak: 0.0001      # the camera misses in good conditions

possibilities:
  # The shares of misses that fog and night each cause. The supplier bounds only their sum more tightly.
  fog_blinds: {between: [1%, 5%]}
  night_blinds: {between: [0.5%, 2%]}
constraints:
  - fog_blinds + night_blinds <= 6%

distributions:
  shuttle:
    network:
      fog: {pmf: {yes: 5%, no: rest}}
      night: {pmf: {yes: 30%, no: rest}}
      person_ahead: {pmf: {yes: 0.2%, no: rest}}
      # The basic events. The camera is a noisy-OR of its causes.
      camera_misses:
        pmf:
          yes: 1 - (1 - leak) * (1 - fog_blinds * fog) * (1 - night_blinds * night)
          no: rest
      radar_misses: {pmf: {yes: 1, no: 0}}      # none is fitted
      computer_a_fails: {pmf: {yes: 0.001, no: rest}}
      computer_b_fails: {pmf: {yes: 0.001, no: rest}}
      computer_c_fails: {pmf: {yes: 0.001, no: rest}}
      brake_fails: {pmf: {yes: 0.00001, no: rest}}
      # The gates.
      unseen: {equals: camera_misses and radar_misses}
      vote_fails: {equals: computer_a_fails + computer_b_fails + computer_c_fails >= 2}
      collision: {equals: person_ahead and (unseen or vote_fails or brake_fails)}
      fatal: {pmf: {yes: 2% * collision, no: rest}}
  with_radar:
    from: shuttle
    do:
      radar_misses: {pmf: {yes: 0.02 + 0.03 * fog, no: rest}}

harms:
  death: {when: fatal, cost: 1, unit: lives, class: catastrophic}
  injury: {when: collision and not fatal, class: critical}
  repair: {when: collision, cost: 20_000, unit: EUR, class: minor}

under: with_radar
requirements:
  lives: risk(unit = lives) <= 2e-8
  money: risk(unit = EUR) <= 0.02
  injuries: P(harm(class = critical)) <= 1e-6
  no-single-computer: P(vote_fails | computer_a_fails) <= 0.2%
  # What the radar must buy, whatever the camera turns out to be like.
  radar-pays: with_radar.P(collision) <= shuttle.P(collision) / 10
