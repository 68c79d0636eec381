"""A pretrained Transformer that reads all of an image's captions together, and is fine-tuned with the scorer."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModel

from modeling_vgp.configuration_vgp import VGPConfig
from processors.phrases.word_pieces import NO_PIECE

# Longer text is read a window at a time. Windows of like length go together, which saves most of the padding.
_WINDOW, _WINDOWS_AT_ONCE = 256, 6


class TextEncoder(nn.Module):
    def __init__(self, config: VGPConfig) -> None:
        super().__init__()
        self.network = AutoModel.from_config(AutoConfig.for_model(**(config.text_encoder or {})))
        self.network.pooler = None
        self.projection = nn.Linear(self.network.config.hidden_size, config.hidden_size)

    def forward(self, piece_ids: Tensor, piece_words: Tensor, words: int) -> Tensor:
        """(batch, words, width): the mean of the states of each word's pieces."""
        real = piece_ids != NO_PIECE
        windows = [window for ids, kept in zip(piece_ids, real, strict=True) for window in ids[kept].split(_WINDOW)]
        order, states = sorted(range(len(windows)), key=lambda at: len(windows[at])), dict[int, Tensor]()
        for some in (order[at : at + _WINDOWS_AT_ONCE] for at in range(0, len(order), _WINDOWS_AT_ONCE)):
            ids = pad_sequence([windows[at] for at in some], True, NO_PIECE)
            read = self.network(input_ids=ids.clamp(min=0), attention_mask=ids != NO_PIECE).last_hidden_state
            states |= {at: row[: len(windows[at])] for at, row in zip(some, read, strict=True)}
        pieces = self.projection(torch.cat([states[at] for at in range(len(windows))]))
        # Each row has a spare place in front, for the marks between captions.
        places = (piece_words + 1 + torch.arange(len(real), device=real.device)[:, None] * (words + 1))[real]
        sums = pieces.new_zeros(len(real) * (words + 1), pieces.shape[1]).index_add(0, places, pieces)
        means = sums / places.bincount(minlength=len(sums)).clamp(min=1)[:, None]
        return means.view(len(real), words + 1, -1)[:, 1:]
