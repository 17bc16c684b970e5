"""Merge included policies into the draft of a spec, so that later stages see one draft."""
