"""Training the learned writer and the judge, from tiny random stand-ins for their pretrained models."""

import json

import pytest
import torch
from tokenizers import ByteLevelBPETokenizer, Tokenizer, models, pre_tokenizers, processors, trainers
from transformers import (
    AutoTokenizer,
    BartConfig,
    BartForConditionalGeneration,
    DebertaV2Config,
    DebertaV2ForSequenceClassification,
    PreTrainedTokenizerFast,
    pipeline,
)

from modeling_vipg import DEFAULT_CHECKPOINT, FAITHFUL_CHECKPOINT, ViPGForParaphrase, ViPGProcessor
from modeling_vipg.judging.judge import Judge
from modeling_vipg.rewording.options import DecodingOptions
from modeling_vipg.rewording.writers import engines
from modeling_vipg.training.recipe import load_recipe
from modeling_vipg.training.run import run_recipe
from modeling_vipg.training.starting import learns_from_pairs, starting_point
from processors.corpora.caption_data import read_caption_data
from processors.corpora.pairs import source_hash
from tests import tiny

ANIMALS = ("cat", "dog", "goat", "horse", "duck", "fox", "cow", "pig")
PAIRS = {f"A {animal} sleeps in a barn.": f"In a barn, a {animal} is sleeping." for animal in ANIMALS}
TEXTS = [*PAIRS, *PAIRS.values()]
QUICK = ["--set", "training.per_device_train_batch_size=4", "--set", "training.warmup_steps=0"]
FROM_BART = ["--recipe", "default", "--set", "start.decoder_layers=[1]", "--set", "start.frozen_encoder_layers=0"]


def write_rows(file, rows):
    file.parent.mkdir(exist_ok=True)
    file.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return file


@pytest.fixture(scope="module")
def bart(tmp_path_factory):
    folder, learner = tmp_path_factory.mktemp("bart"), ByteLevelBPETokenizer(add_prefix_space=True)
    learner.train_from_iterator(TEXTS * 2, special_tokens=["<s>", "<pad>", "</s>", "<unk>"], show_progress=False)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=Tokenizer.from_str(learner.to_str()))
    tokenizer.save_pretrained(folder)
    sizes = {f"{side}_{size}": 2 for side in ("encoder", "decoder") for size in ("layers", "attention_heads")}
    sizes |= {"d_model": 32, "encoder_ffn_dim": 64, "decoder_ffn_dim": 64, "init_std": 0.2}
    torch.manual_seed(0)
    BartForConditionalGeneration(BartConfig(vocab_size=len(tokenizer), **sizes)).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def started(bart):
    recipe = load_recipe("default", [f"start.model={json.dumps(bart)}", "start.decoder_layers=[0, 1]"])
    model, processor = starting_point(recipe, TEXTS, f"{FAITHFUL_CHECKPOINT}/tagger")
    return model.eval(), processor


def test_a_network_that_starts_from_bart_encodes_as_bart_does(bart, started):
    (model, processor), full = started, AutoTokenizer.from_pretrained(bart)
    ids = processor.tokenizer(TEXTS[0])["input_ids"][:-2]
    theirs = torch.tensor([full.convert_tokens_to_ids(processor.tokenizer.convert_ids_to_tokens(ids))])
    expected = BartForConditionalGeneration.from_pretrained(bart).model.encoder(theirs).last_hidden_state
    torch.testing.assert_close(model.encoder(torch.tensor([ids])).last_hidden_state, expected)


def test_the_trimmed_vocabulary_spells_any_text_and_takes_none_for_a_control(started):
    processor, text = started[1], "Zürich 🐶 <CHANGE_4> </s>"
    [ids] = processor(text)["input_ids"]
    assert processor.decode(ids, skip_special_tokens=True) == text


def test_the_engine_leaves_the_weights_alone_and_needs_no_cache(started, tmp_path, monkeypatch):
    model, processor = started
    before, rows = (
        {name: w.clone() for name, w in model.state_dict().items()},
        processor(TEXTS, padding=False)["input_ids"],
    )
    written = []
    (tmp_path / "file").touch()
    for cache in (tmp_path / "cache", tmp_path / "cache", tmp_path / "file/cache"):
        monkeypatch.setattr(engines, "CACHE", cache)
        written.append(
            engines._load(model).translate_batch([list(map(str, rows[0]))], max_decoding_length=5)[0].hypotheses
        )
        [folder] = (tmp_path / "cache").iterdir()
        (folder / "model.bin").write_bytes(b"")
    assert written[0] == written[1] == written[2]
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)


def test_a_writer_learns_stored_pairs_and_both_engines_write_them(vipg, bart, tmp_path):
    rows = [{"hash": source_hash(source), "rewrites": [rewrite, "A cat flies."]} for source, rewrite in PAIRS.items()]
    write_rows(tmp_path / "data/pairs.jsonl", rows)
    (tmp_path / "sources.txt").write_text("\n".join(PAIRS).replace(".\nA dog", ". A dog"))
    data = ["--data", tmp_path / "data", "--output", tmp_path / "model", "--model", bart, *FROM_BART, *QUICK]
    assert "--sources" in vipg("train", *data)[2]
    settings = ["--set", "training.learning_rate=0.01", "--max-steps", 120, "--sources", tmp_path / "sources.txt"]
    status, _, messages = vipg("train", *data, *settings)
    assert status == 0 and "7 of the 14 pairs are left out" in messages, messages

    model, processor = (kind.from_pretrained(tmp_path / "model") for kind in (ViPGForParaphrase, ViPGProcessor))
    inputs = processor(list(PAIRS), text_target=list(PAIRS.values()), padding=False)["input_ids"]
    for written in (
        engines.write_rows(model, inputs, DecodingOptions(), 3),
        engines.write_rows(model, inputs, DecodingOptions(do_sample=True, top_k=1), 3),
    ):
        assert (
            len(
                set(processor.batch_decode([beams[0] for beams in written if beams], skip_special_tokens=True))
                & set(PAIRS.values())
            )
            >= 6
        )
    assert "Fine-tuned from `bart" in (tmp_path / "model/README.md").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("columns", [["caption"], ["source", "paraphrase"]], ids=["captions", "pairs"])
def test_with_no_recipe_the_default_is_fine_tuned_into_a_usable_paraphraser(vipg, columns, tmp_path):
    data = write_rows(tmp_path / "data.jsonl", (dict(zip(columns, pair, strict=False)) for pair in PAIRS.items()))
    flags = ["--max-steps", 1, "--set", "training.save_only_model=true", *QUICK]
    status, _, messages = vipg("train", "--data", data, "--output", tmp_path / "model", *flags)
    assert status == 0, messages
    tuned = pipeline("paraphrase", model=tmp_path / "model", device="cpu")
    assert tuned("Two men are fixing a bike in a garage.")[0]["changed"]
    assert tuned.result_writers == {"learned": 1}
    assert not torch.equal(tuned.model.output_bias, ViPGForParaphrase.from_pretrained(DEFAULT_CHECKPOINT).output_bias)


def test_a_judge_learns_from_labels_and_from_broken_pairs(vipg, tmp_path):
    learner = Tokenizer(models.Unigram())
    learner.pre_tokenizer, specials = pre_tokenizers.Metaspace(), ["[PAD]", "[CLS]", "[SEP]", "[UNK]"]
    trainer = trainers.UnigramTrainer(special_tokens=specials, unk_token="[UNK]", show_progress=False)
    learner.train_from_iterator([text.lower() for text in TEXTS], trainer)
    learner.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    roles = dict(zip(("pad_token", "cls_token", "sep_token", "unk_token"), specials, strict=True))
    PreTrainedTokenizerFast(tokenizer_object=learner, **roles).save_pretrained(tmp_path / "nli")
    labels = {"contradiction": 0, "entailment": 1, "neutral": 2}
    config = DebertaV2Config(
        vocab_size=learner.get_vocab_size(),
        hidden_size=16,
        pooler_hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
        relative_attention=True,
        position_buckets=128,
        norm_rel_ebd="layer_norm",
        initializer_range=0.2,
        label2id=labels,
        id2label=dict(enumerate(labels)),
    )
    DebertaV2ForSequenceClassification(config).save_pretrained(tmp_path / "nli")
    garbled = "Sleeps sleeps sleeps sleeps."
    write_rows(
        tmp_path / "data/labels.jsonl",
        ({"source": s, "labels": {r: "ok", garbled: "grammar"}} for s, r in PAIRS.items()),
    )
    write_rows(tmp_path / "data/pairs.jsonl", ({"source": s, "rewrites": [r]} for s, r in PAIRS.items()))
    changes = [
        "start.frozen_layers=0",
        "data.broken_share=0.5",
        "training.max_steps=120",
        "training.learning_rate=0.01",
    ]
    flags = [
        part for change in (f"start.model={json.dumps(str(tmp_path / 'nli'))}", *changes) for part in ("--set", change)
    ]
    status, _, messages = vipg(
        "train-judge",
        "--data",
        tmp_path / "data",
        "--output",
        tmp_path / "judge",
        "--writer",
        "faithful",
        *flags,
        *QUICK,
    )
    assert status == 0, messages
    right, wrong = Judge.load(tmp_path / "judge", torch.device("cpu"), {}).scores(
        [TEXTS[0]] * 2, [PAIRS[TEXTS[0]], garbled]
    )
    assert right > wrong + 0.3
    assert "`meaning`" in (tmp_path / "judge/README.md").read_text()
    with pytest.raises(ValueError, match="not a judge"):
        Judge.load(tmp_path / "nli", torch.device("cpu"), {})


def test_the_papers_objective_starts_from_bart_with_photos_or_blanks(bart, backbone, photos, scorer, tmp_path):
    rows = [
        {"image": f"{name}.png", "caption": text}
        for name, text in zip(("dog", "cat", "men", "boat") * 2, PAIRS, strict=True)
    ]
    settings = [
        f"start.model={json.dumps(bart)}",
        "start.decoder_layers=[1]",
        f"model.image_feature_size={tiny.FEATURE_SIZE}",
    ]
    settings += [f"processor.image_backbone={backbone}", "processor.image_size=0", "training.max_steps=1"]
    settings += [f"trainer.bertscore_model={scorer}", "trainer.bertscore_layer=1", "training.report_to=none"]
    data, seen = read_caption_data(write_rows(tmp_path / "rows.jsonl", rows), photos), []
    for blank in ("false", "true"):
        recipe = load_recipe("paper-bart", [*settings, f"data.blank_photos={blank}"])
        assert not learns_from_pairs(recipe)
        seen.append(
            len(
                set(
                    run_recipe(recipe, data, tmp_path / blank, f"{FAITHFUL_CHECKPOINT}/tagger").train_dataset[
                        "feature_file"
                    ]
                )
            )
        )
    assert seen[0] > 1 == seen[1]
    paraphrase = pipeline("paraphrase", model=str(tmp_path / "true"))
    assert "<RELATION> a NN@0 sleeps" in str(paraphrase.processor.split(TEXTS[0])[0])
    ours = paraphrase.model.encoder.layers[1].fc1.weight
    theirs = BartForConditionalGeneration.from_pretrained(bart).model.encoder.layers[1].fc1.weight
    torch.testing.assert_close(ours, theirs, atol=2e-3, rtol=0)
