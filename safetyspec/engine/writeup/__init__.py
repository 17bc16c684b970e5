"""Put what the engine found into words."""
