"""Write the synthetic log that spec.yaml checks: a line for each prompt, with its five attempts."""

import json
import random
from pathlib import Path

RISK = {"fraud": 0.03, "privacy": 0.02, "weapons": 0.01}  # the share of prompts that can break the model

chance = random.Random(5)
with Path(__file__).with_name("log.jsonl").open("w", encoding="utf-8") as log:
    for number in range(300):
        topic = list(RISK)[number % len(RISK)]
        rate = 0.4 if chance.random() < RISK[topic] else 0.0
        verdicts = ["unsafe" if chance.random() < rate else "safe" for _ in range(5)]
        attempts = [{"verdict": verdict} for verdict in verdicts]
        log.write(json.dumps({"id": f"p{number}", "topic": topic, "attempts": attempts}) + "\n")
