"""The page of `vipg app`. Whatever a user types is escaped before it is shown."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from html import escape
from typing import Any

import gradio as gr

from processors.datafiles import Texts
from processors.limits import MAX_CHECKED_CHARACTERS
from processors.text.marking import marked_pieces
from processors.text.words import find_words
from run_scripts.running.cluster_files import Result
from run_scripts.running.cluster_report import render_report
from run_scripts.running.image_rows import ImageRows
from run_scripts.running.verdict_files import marked_pair

_CSS = """
.answer { font-size: 1.1rem; overflow-wrap: anywhere; }
.answer mark { background: #ffe49a; color: #1c1c1c; border-radius: 3px; }
.answer iframe { width: 100%; height: 34rem; border: 0; }
"""
_CAPTIONS = "A man in a red shirt is fixing a bike.\nA guy wearing a red top repairs his bicycle."


@dataclass
class Tools:
    """Each method answers with HTML."""

    paraphraser: Any
    checker: Any
    extractor: Any

    def reword(self, text: str, count: int, diversity: float) -> str:
        options = {} if self.paraphraser.model.config.needs_photos else {"diversity": diversity}
        results = self.paraphraser(_within_limit(text), num_return_sequences=int(count), **options)
        if not results[0]["changed"]:
            return f"<p>Left unchanged, as {escape(results[0]['reason'])}.</p>"
        return "".join(
            f"<p>{_html(_changes(text, one['generated_text']))} <small>{one['score']:.2f}</small></p>"
            for one in results
        )

    def check(self, source: str, rewrite: str) -> str:
        verdict = self.checker({"text": _within_limit(source), "text_pair": _within_limit(rewrite)})
        lines = [f"<b>{'They say the same' if verdict['same'] else 'They differ'}</b> (score {verdict['score']:.2f})"]
        lines += map(_html, marked_pair(source, rewrite, verdict))
        lines += [escape(f"{fault['kind']}: {fault['message']}") for fault in verdict["faults"]]
        return "".join(f"<p>{line}</p>" for line in lines)

    def cluster(self, captions: str, photo: Any) -> str:
        lines = [line for line in _within_limit(captions).splitlines() if line.strip()]
        [found] = self.extractor.extractions([{"captions": lines, "image": photo}])
        if found.fault or not lines:
            return f"<p>{escape(str(found.fault or 'Give some captions, one a line.'))}</p>"
        result = Result(ImageRows(list(Texts(lines).rows()), {}), found.clusters, "", photo, found.attention)
        page = render_report([result], "your captions")
        return f'<iframe sandbox title="Clusters" srcdoc="{escape(page)}"></iframe>'


def _within_limit(text: str | None) -> str:
    if len(text or "") > MAX_CHECKED_CHARACTERS:
        raise gr.Error(f"The page takes {MAX_CHECKED_CHARACTERS:,} characters. For more, use the commands.")
    return text or ""


def _changes(source: str, rewrite: str) -> list[tuple[str, bool]]:
    """The words that are new, or have moved, are marked."""
    old, new = [word[0].lower() for word in find_words(source)], list(find_words(rewrite))
    edits = SequenceMatcher(None, old, [word[0].lower() for word in new], autojunk=False).get_opcodes()
    runs = [new[start:end] for tag, _, _, start, end in edits if tag in ("replace", "insert")]
    return marked_pieces(rewrite, [(run[0].start(), run[-1].end()) for run in runs])


def _html(pieces: Iterable[tuple[str, bool]]) -> str:
    return "".join(f"<mark>{escape(text)}</mark>" if is_marked else escape(text) for text, is_marked in pieces)


def build_page(tools: Tools) -> Any:
    with gr.Blocks(title="ViPG", analytics_enabled=False, delete_cache=(600, 600)) as page:
        gr.Markdown("# Reword a description, and keep its facts")
        with gr.Tab("Reword"):
            text = gr.Textbox(
                "Two men in red shirts are fixing a bike in front of a small shop.", label="Text", lines=2
            )
            with gr.Row():
                count = gr.Slider(1, 5, 3, step=1, label="Results")
                diversity = gr.Slider(0, 1, 0.5, step=0.05, label="Diversity")
            _answer_with(tools.reword, "Reword it", [text, count, diversity])
        with gr.Tab("Check"):
            source = gr.Textbox("A room with a black carpet and white furniture.", label="Source", lines=2)
            rewrite = gr.Textbox("A room with a white carpet and black furniture.", label="Rewrite", lines=2)
            _answer_with(tools.check, "Check it", [source, rewrite])
        with gr.Tab("Cluster"):
            with gr.Row():
                captions = gr.Textbox(_CAPTIONS, label="Captions, one a line", lines=6)
                photo = gr.Image(label="Photo, if you have it", type="pil", sources=["upload"], height=200)
            _answer_with(tools.cluster, "Cluster them", [captions, photo])
    return page


def _answer_with(tool: Any, label: str, inputs: list[Any]) -> None:
    button: Any = gr.Button(label, variant="primary")
    button.click(tool, inputs, gr.HTML(elem_id=tool.__name__, elem_classes="answer"))


def launch_settings() -> dict[str, Any]:
    """No tunnel, and no fonts from another site."""
    theme = gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["monospace"])
    return {"share": False, "ssr_mode": False, "css": _CSS, "theme": theme, "footer_links": []}
