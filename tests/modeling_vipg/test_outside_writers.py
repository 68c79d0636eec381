import pytest
import torch
from transformers import LlamaConfig, LlamaForCausalLM, pipeline

from modeling_vipg import FAITHFUL_CHECKPOINT
from modeling_vipg.rewording.options import CheckedOptions
from modeling_vipg.rewording.writers.chat import ChatModel, own_prompt
from modeling_vipg.rewording.writers.outside import rewrites_in
from tests import tiny

SOURCE = "Two men in red shirts are fixing a bike."
RIGHT = "A bicycle is being repaired by two men wearing red shirts."
OTHER = "Two guys dressed in red shirts repair a bike."
WRONG = ["Three men in red shirts fix a bike.", "Two men in red shirts are riding a bike.", "Two men fix a red bike."]


@pytest.fixture(scope="module")
def reword():
    return pipeline("paraphrase", model=FAITHFUL_CHECKPOINT, device="cpu")


def saying(*replies):
    def writer(texts):
        writer.asked.append(texts)
        return [list(replies) for _ in texts]

    writer.asked = []
    return writer


def texts(results):
    return [result["generated_text"] for result in results]


def test_only_a_functions_right_candidates_come_out(reword):
    assert set(texts(reword(SOURCE, writer=saying(*WRONG, RIGHT, OTHER), num_return_sequences=5))) == {RIGHT, OTHER}
    [left] = reword(SOURCE, writer=(writer := saying(*WRONG)))
    assert (left["generated_text"], left["changed"]) == (SOURCE, False) and "no candidate passed" in left["reason"]
    assert writer.asked == [[SOURCE]] * 3  # It is given up on once it repeats itself.


def test_keep_spans_and_the_frame_hold(reword):
    item = {"text": f"<image> {SOURCE} --ar 16:9", "spans": [{"start": 19, "end": 29, "box": 1}]}
    [result] = reword(item, writer=(writer := saying(RIGHT, OTHER)), keep=["bike"])
    assert result["generated_text"] == f"<image> {OTHER} --ar 16:9" and writer.asked[0] == [SOURCE]
    [span] = result["spans"]
    assert result["generated_text"][span["start"] : span["end"]] == "red shirts" and span["box"] == 1


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (f"Sure! Here is a paraphrase:\n\n{RIGHT}\n\nLet me know if you need more!", [RIGHT]),
        (f'Here are two options:\n1. "{RIGHT}"\n2) **{OTHER}**', [RIGHT, OTHER]),
        (f"Paraphrase: {RIGHT} I hope that this helps.", [RIGHT]),
        (f"<think>Fix is repair.</think>- {RIGHT} (passive voice)", [RIGHT]),
        (f"Certainly, {OTHER}", [OTHER]),
        (f"```\n{RIGHT}\n```", [RIGHT]),
        (f"{RIGHT[:-1]} 😊", []),
        ("Here is the caption with two men in red shirts fixing a bike.", []),
        ("I'm sorry, but I can't help with that. As an AI, I cannot see.", []),
    ],
)
def test_chatter_numbering_and_refusals_are_cut(reply, expected):
    assert list(rewrites_in(reply, SOURCE)) == expected


def test_a_source_may_have_the_words_of_chatter():
    assert list(rewrites_in("Please drop me off by the van.", "Please drop me by the van")) == [
        "Please drop me off by the van."
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"writer": lambda texts: RIGHT}, "gave a str for 1 texts"),
        ({"writer": lambda texts: [RIGHT, OTHER]}, "gave 2 answers for 1 texts"),
        ({"writer": lambda texts: [[{"text": RIGHT}]]}, "gave a dict"),
        ({"writer": 3}, "writer is a chat model"),
        ({"writer_prompt": "Reword."}, "writer_prompt is for a chat model"),
        ({"writer": "./nowhere"}, "does not exist"),
    ],
)
def test_a_bad_writer_is_named(reword, options, cause):
    with pytest.raises((TypeError, ValueError, OSError), match=cause):
        reword(SOURCE, **options)


@pytest.fixture(scope="module")
def chat_folder(tokenizer, tmp_path_factory):
    folder, sizes = (
        tmp_path_factory.mktemp("chat"),
        {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1},
    )
    torch.manual_seed(0)
    config = LlamaConfig(vocab_size=len(tokenizer), num_attention_heads=2, initializer_range=0.5, **sizes)
    config.eos_token_id = list(range(20, 80))  # So that random replies end.
    LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    (folder / "chat_template.jinja").write_text("{% for turn in messages %}{{ turn.content }} . {% endfor %}")
    return folder


def test_a_chat_model_replies_as_generate_does_whatever_the_batch(chat_folder):
    chat, options = (
        ChatModel(chat_folder, torch.device("cpu"), {}),
        CheckedOptions(writer="it", writer_prompt="a dog {text}"),
    )
    expected = []
    for text in tiny.TEXTS:
        ids = chat.tokenizer(f"a dog {text} . ", add_special_tokens=False, return_tensors="pt")["input_ids"]
        written = chat.model.generate(ids, max_new_tokens=24, pad_token_id=20)[0, ids.shape[1] :]
        expected.append(chat.tokenizer.decode(written, skip_special_tokens=True) if 20 <= written[-1] < 80 else "")
    greedy = chat.ask(options, 8, tiny.TEXTS, 0)
    assert greedy == expected and sum(map(bool, expected)) > 2
    assert greedy != chat.ask(options, 8, tiny.TEXTS, 1) == chat.ask(options, 1, tiny.TEXTS, 1)


def test_a_prompt_takes_the_text_in_its_place_or_after_it():
    assert own_prompt("Say {text} as {json}") == [("user", "Say {text} as {json}")]
    assert own_prompt("Reword.") == [("user", "Reword.\n\n{text}")]


def test_the_command_takes_a_chat_model_whose_nonsense_never_comes_out(vipg, chat_folder):
    flags = ["--model", "faithful", "--writer", chat_folder, "--writer-prompt", "Reword {text}"]
    status, output, messages = vipg("paraphrase", SOURCE, *flags)
    assert (status, output) == (0, f"{SOURCE}\n") and "1 unchanged" in messages
