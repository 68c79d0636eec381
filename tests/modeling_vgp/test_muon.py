import copy

import pytest
import torch
from torch import nn
from transformers import TrainingArguments

from modeling_vgp.training.muon import MuonWithAdamW


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="this torch has no Muon to compare with")
def test_hidden_matrices_move_as_under_torchs_muon_and_the_rest_as_under_adamw(tmp_path):
    torch.manual_seed(0)
    ours = nn.Sequential(nn.Embedding(40, 32), nn.Linear(32, 48), nn.Linear(48, 32), nn.Linear(32, 1))
    start, theirs = copy.deepcopy(ours), copy.deepcopy(ours)
    settings = {"lr": 0.01, "weight_decay": 0.5}
    args = TrainingArguments(tmp_path, learning_rate=0.01, weight_decay=0.5, use_cpu=True, report_to="none")
    optimizers = [
        MuonWithAdamW(ours, args),
        torch.optim.Muon([theirs[1].weight, theirs[2].weight], adjust_lr_fn="match_rms_adamw", **settings),
        torch.optim.AdamW([theirs[0].weight, theirs[3].weight], **settings),
        torch.optim.Adam([layer.bias for layer in theirs[1:]], lr=0.01),
    ]
    for _ in range(3):
        for one, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    for first, one, other in zip(start.parameters(), ours.parameters(), theirs.parameters(), strict=True):
        assert (one - other).norm() < 0.03 * (other - first).norm()  # Theirs rounds to bfloat16.
