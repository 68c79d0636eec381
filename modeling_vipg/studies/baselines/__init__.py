"""The ViPG paper's baselines, as recipes over stock transformers classes."""
