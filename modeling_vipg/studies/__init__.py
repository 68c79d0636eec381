"""Research that is not part of paraphrasing: baselines, retrieval and reports."""
