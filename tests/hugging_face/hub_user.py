"""What a user does with the Hub. It runs in a process of its own, since the libraries read the Hub's address once."""

import json
import sys
from pathlib import Path

import transformers
from huggingface_hub import upload_folder
from packaging.version import Version
from transformers import pipeline

import modeling_vgp
from modeling_vipg import FAITHFUL_CHECKPOINT, ViPGProcessor


def private(task, model, processor_class, **hub):
    """Before 5.4, the library's `AutoProcessor` drops the token for every model, so the manual has this other way."""
    if Version(transformers.__version__) < Version("5.4"):
        hub["processor"] = processor_class.from_pretrained(model, cache_dir="cache", **hub)
    return pipeline(task, model=model, model_kwargs={"cache_dir": "cache"}, **hub)


def main(token, backbone, verifier, photo):
    text, captions = "Two men in red shirts are fixing a bike.", {"captions": ["A man rides a bike.", "A guy cycles."]}
    found = {}

    reword, extract = pipeline("paraphrase", model=FAITHFUL_CHECKPOINT), pipeline(modeling_vgp.TASK)
    Path("saved").mkdir()
    Path("saved/notes.txt").write_text("private")
    reword.save_pretrained("saved", push_to_hub=True, repo_id="me/saved", token=token)
    reword.processor.push_to_hub("me/processor", token=token)
    reword.push_to_hub("me/reword", token=token, revision="v1")
    extract.push_to_hub("me/extract", token=token)
    upload_folder(repo_id="me/backbone", folder_path=backbone, token=token, revision="v2")
    upload_folder(repo_id="me/verifier", folder_path=verifier, token=token)

    for offline in (False, True):
        hub = {"token": token, "local_files_only": offline}
        again = private("paraphrase", "me/reword", ViPGProcessor, revision="v1", **hub)
        found[f"reword {offline}"] = again(text) == reword(text)
        found[f"verifier {offline}"] = bool(again(text, verifier="me/verifier"))
        hub["cache_dir"] = "cache"
        for name, checkpoint, options in (
            ("named", "me/processor", {"image_backbone": "me/backbone@v2"}),
            ("passed on", FAITHFUL_CHECKPOINT, {"image_backbone": "me/backbone", "revision": "v2"}),
        ):
            processor = ViPGProcessor.from_pretrained(
                checkpoint, feature_cache_dir=f"{name} {offline}", **hub, **options
            )
            found[f"backbone {name} {offline}"] = processor.cache_images([photo])[0].is_file()
        if not offline:
            again = private(modeling_vgp.TASK, "me/extract", modeling_vgp.VGPProcessor, token=token)
            found["extract"] = again(captions) == extract(captions)
            processor.save_pretrained("with-token")
            print("OFFLINE FROM HERE", flush=True)
            input()
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
