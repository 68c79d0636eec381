import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import AutoModel, AutoProcessor, BertConfig, BertModel, PreTrainedTokenizerFast

from modeling_vgp.training.recipe import load_recipe
from modeling_vgp.training.run import run_recipe
from modeling_vgp.training.text_encoder import add_text_encoder, with_text_encoder
from tests import grounded

CAPTIONS = [grounded.row(name)["captions"] for name in ("dog", "girl")]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    folder, letters = tmp_path_factory.mktemp("bert"), "abcdefghijklmnopqrstuvwxyz"
    tokens = ["[UNK]", "[CLS]", "[SEP]", *letters, *(f"##{letter}" for letter in letters)]
    tokenizer = Tokenizer(models.WordPiece({token: at for at, token in enumerate(tokens)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 8}
    BertModel(BertConfig(vocab_size=len(tokens), max_position_embeddings=256, **sizes)).save_pretrained(folder)
    return str(folder)


def test_adding_an_encoder_changes_no_score_until_it_is_trained(bert, backbone):
    model, processor = grounded.extractor("context", backbone)
    before = model(**processor(CAPTIONS)).similarity
    encoder = add_text_encoder({"text_encoder": bert}, model.config, processor)
    grown = with_text_encoder(model.config, model, encoder).eval()
    torch.testing.assert_close(grown(**processor(CAPTIONS)).similarity, before)
    assert processor.encode(["A do", "x"], [[(0, 1)], [(0, 1)]])["piece_words"] == [-1, 0, 1, 1, -1, 2, -1]


def test_the_encoder_is_fine_tuned_and_saved_inside_the_checkpoint(bert, backbone, tmp_path):
    for part in grounded.extractor("context", backbone):
        part.save_pretrained(tmp_path / "base")
    changes = [f"start.model={tmp_path / 'base'}", f"start.text_encoder={bert}", "start.encoder_layers=1"]
    changes += ["training.max_steps=4", "training.report_to=none", "model.encoder_learning_rate=0.01"]
    run_recipe(load_recipe("encoder", changes), {"train": grounded.table()}, tmp_path / "tuned")

    model, processor = (kind.from_pretrained(tmp_path / "tuned") for kind in (AutoModel, AutoProcessor))
    [tuned], first = model.context.text_encoder.network.encoder.layer, BertModel.from_pretrained(bert).encoder.layer[0]
    assert 0.005 < (tuned.output.dense.weight - first.output.dense.weight).abs().max() < 0.05
    assert bert not in (tmp_path / "tuned" / "config.json").read_text()
    long = ["A dog chases a ball. " * 40]
    alone, together = (model(**processor(rows)).similarity[0] for rows in (CAPTIONS[:1], [*CAPTIONS, long]))
    torch.testing.assert_close(together[: len(alone), : len(alone)], alone)
    halved = AutoModel.from_pretrained(tmp_path / "tuned", dtype=torch.bfloat16)(**processor(CAPTIONS[:1]))
    torch.testing.assert_close(halved.similarity[0].float(), alone, atol=0.05, rtol=0)
    with pytest.raises(ValueError, match="text encoder"):
        grounded.extractor("context", backbone)[1].check_fits(model.config)
