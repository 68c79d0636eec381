import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import BartConfig, BartForConditionalGeneration, PreTrainedTokenizerFast

from modeling_vipg import PAPER_CHECKPOINT
from modeling_vipg.studies.baselines.caption_pairs import caption_references, training_pairs
from modeling_vipg.studies.baselines.generation import Decoding
from modeling_vipg.studies.baselines.training import RECIPES, load_baseline_recipe
from processors.text.words import as_tokenised, comparison_key
from run_scripts.studies import vipg_baseline
from tests import tiny

SIZES = {name: value for name, value in tiny.MODEL.items() if name != "object_mask_rate"}
SIZES |= {"encoder_layers": 1, "decoder_layers": 1}
LINES = [tiny.CAPTIONS["cat"][0], "", tiny.CAPTIONS["men"][0], tiny.CAPTIONS["boat"][0]]


def save_bart(folder):
    """A random BART over the tiny data's words, with two language codes."""
    special = ["<s>", "<pad>", "</s>", "<unk>", "en", "de"]
    words = sorted({word for text in tiny.TEXTS for word in as_tokenised(text).split()})
    backend = Tokenizer(models.WordLevel({word: index for index, word in enumerate(special + words)}, "<unk>"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    backend.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 2)])
    names = dict(zip(("bos_token", "pad_token", "eos_token", "unk_token"), special, strict=False))
    PreTrainedTokenizerFast(tokenizer_object=backend, extra_special_tokens=special[4:], **names).save_pretrained(folder)
    config = BartConfig(**SIZES, vocab_size=backend.get_vocab_size(), max_position_embeddings=40, init_std=0.1)
    BartForConditionalGeneration(config).save_pretrained(folder)
    return folder


@pytest.fixture
def sources(tmp_path):
    (tmp_path / "sources.txt").write_text("\n".join(LINES) + "\n")
    return tmp_path / "sources.txt"


@pytest.fixture
def train(vipg, coco_file, tmp_path):
    def run(recipe, *options, steps=70):
        if recipe.startswith("bart"):
            model = {"pretrained": save_bart(tmp_path / "bart")}
        else:
            model = SIZES | {"vocab_size": 700}
        settings = [f"model.{name}={value}" for name, value in model.items()]
        settings += ["training.learning_rate=0.008", "training.warmup_steps=0", "training.lr_scheduler_type=constant"]
        settings += ["training.report_to=none", "training.load_best_model_at_end=false"]
        arguments = ["--data", coco_file, "--recipe", recipe, "--output", tmp_path / "model", "--max-steps", steps]
        return vipg("baseline", "train", *arguments, *(f"--set={setting}" for setting in settings), *options)

    return run


@pytest.mark.parametrize("recipe", vipg_baseline.RECIPES)
def test_each_recipe_learns_its_target(recipe, train, vipg, sources, tmp_path):
    status, _, error = train(recipe)
    assert status == 0, error
    decoding = "greedy" if "autoencoder" in recipe else "beam"
    model = ["--model", tmp_path / "model", "--decoding", decoding]
    outputs = vipg("baseline", "generate", "--sources", sources, *model)[1].splitlines()
    wanted = [as_tokenised(tiny.CAPTIONS[name]["autoencoder" not in recipe]) for name in ("cat", "men", "boat")]
    assert outputs.pop(1) == ""
    assert sum(output == target for output, target in zip(outputs, wanted, strict=True)) >= 2  # One may be held out.


def test_left_out_sentences_are_not_learnt_and_another_run_cannot_resume(train, sources):
    assert "Trained on 10 pairs" in train("transformer-autoencoder", steps=1)[2]
    assert "differs in the data" in train("transformer-autoencoder", "--leave-out", sources, steps=1)[2]


@pytest.mark.parametrize("decoding", ["top-k", "top-p"])
def test_sampling_follows_the_seed_and_narrows_to_greedy(decoding, vipg, sources, tmp_path):
    command = ["baseline", "generate", "--sources", sources, "--model", save_bart(tmp_path / "bart"), "--decoding"]
    first, again, other = (vipg(*command, decoding, "--seed", seed)[1] for seed in (1, 1, 2))
    assert first == again != other
    narrowest = {"top-k": 1, "top-p": 1e-6}[decoding]
    assert vipg(*command, decoding, f"--{decoding}", narrowest)[1] == vipg(*command, "greedy")[1]


def test_top_p_is_not_also_cut_to_the_librarys_top_50():
    assert Decoding("top-p").settings()["top_k"] == 0


def test_back_translation_feeds_the_first_models_output_to_the_second(vipg, sources, tmp_path, monkeypatch):
    forward, backward = (save_bart(tmp_path / name) for name in ("forward", "backward"))
    calls, generate = [], BartForConditionalGeneration.generate

    def observed(model, ids, **settings):
        calls.append((model.name_or_path, ids, generate(model, ids, **settings)))
        return calls[-1][2]

    def words(ids):
        return sorted(row[row > 5].tolist() for row in ids)

    monkeypatch.setattr(BartForConditionalGeneration, "generate", observed)
    command = ["baseline", "back-translate", "--sources", sources, "--forward", forward, "--backward", backward]
    status, _, error = vipg(*command, "--languages", "en", "de", "--output", tmp_path / "out.txt")
    assert status == 0, error
    (first, _, pivot), (second, read, written) = calls
    assert (first, second) == (str(forward), str(backward))
    assert words(read) == words(pivot) and all(words(pivot))
    assert torch.all(pivot[:, 1] == 5) and torch.all(written[:, 1] == 4)
    assert [bool(line) for line in (tmp_path / "out.txt").read_text().splitlines()] == list(map(bool, LINES))
    assert "has no language 'fr'" in vipg(*command, "--languages", "en", "fr")[2]
    assert "Line 1 is longer than the 40 tokens" in vipg(*command, "--forward-prefix", "a " * 40)[2]


def test_a_vipg_checkpoint_is_not_a_baseline(vipg, sources):
    assert "is a vipg model" in vipg("baseline", "generate", "--sources", sources, "--model", PAPER_CHECKPOINT)[2]


def test_the_caption_reference_is_the_images_other_caption(vipg, coco_file, tmp_path):
    (tmp_path / "sources.txt").write_text("a cat sleeps on a red sofa .\nAn unknown caption.\n")
    _, output, error = vipg("baseline", "caption-reference", "--sources", tmp_path / "sources.txt", "--data", coco_file)
    assert output == tiny.CAPTIONS["cat"][1] + "\n\n"
    assert "1 of the sources, from line 2" in error


@given(st.lists(st.lists(st.sampled_from(["A dog.", "a dog", "A cat.", "A bird."]), max_size=4), max_size=3))
def test_a_caption_is_never_paired_with_itself(images):
    sources = [caption for captions in images for caption in captions]
    pairs = [*training_pairs(images, "other_caption"), *zip(sources, caption_references(sources, images), strict=True)]
    assert all(comparison_key(first) != comparison_key(second) for first, second in pairs)


def test_the_help_names_every_recipe_and_a_bad_setting_is_refused():
    assert sorted(vipg_baseline.RECIPES) == sorted(file.stem for file in RECIPES.glob("*.toml"))
    with pytest.raises(ValueError, match="no other model setting"):
        load_baseline_recipe("bart", ["model.d_model=8"])
    with pytest.raises(ValueError, match="target must be"):
        load_baseline_recipe("bart", ["data.target=image"])
