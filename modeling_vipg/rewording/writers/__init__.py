"""The writers, which only propose candidates. None of them is trusted."""
