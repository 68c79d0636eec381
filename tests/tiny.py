"""A tiny data set, written for the tests, and the settings of a model to match."""

import json
from pathlib import Path

CAPTIONS = {
    "dog": ["A brown dog chases a ball.", "The dog's ball rolls over the grass."],
    "cat": ["A cat sleeps on a red sofa.", "A small cat is lying on a cushion."],
    "men": ["Two men are fixing a bike.", "Men in shirts repair a wheel in the street."],
    "girl": ["A girl flies a kite at the beach.", "A child is running with a kite."],
    "boat": ["A boat sails across a lake.", "A white boat floats near the shore."],
    "cook": ["A woman is cutting bread in a kitchen.", "A cook holds a long knife."],
}
TEXTS = [caption for captions in CAPTIONS.values() for caption in captions]

MODEL = {
    "d_model": 32,
    "encoder_layers": 2,
    "decoder_layers": 2,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 48,
    "decoder_ffn_dim": 48,
    "dropout": 0.0,
    "object_mask_rate": 0.0,
}
VOCABULARY_SIZE = 520
FEATURE_SIZE = 16


def save_image_processor(folder, side):
    settings = {"image_processor_type": "ViTImageProcessor", "size": {"height": side, "width": side}}
    Path(folder, "preprocessor_config.json").write_text(json.dumps(settings))
