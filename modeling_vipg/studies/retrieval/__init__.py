"""Does augmenting captions help a small caption-to-photo retrieval model?"""
