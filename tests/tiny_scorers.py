"""Random models that stand in for those that perplexity and entailment download."""

import torch
from transformers import BertConfig, BertForSequenceClassification, GPT2Config, GPT2LMHeadModel


def _save(model, tokenizer, folder):
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def save_language_model(folder, tokenizer):
    torch.manual_seed(0)
    ids = {"bos_token_id": tokenizer.bos_token_id, "eos_token_id": tokenizer.eos_token_id}
    config = GPT2Config(vocab_size=len(tokenizer), n_embd=16, n_layer=1, n_head=2, initializer_range=0.2, **ids)
    return _save(GPT2LMHeadModel(config), tokenizer, folder)


def save_judge(folder, tokenizer):
    """Its weights are large, so that its verdicts vary. Entailment is label 1."""
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    labels = {0: "neutral", 1: "ENTAILMENT"}
    config = BertConfig(**sizes, vocab_size=len(tokenizer), initializer_range=1.0, id2label=labels)
    return _save(BertForSequenceClassification(config), tokenizer, folder)
